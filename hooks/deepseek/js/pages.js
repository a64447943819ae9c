// The web half's routes: a socket that pushes what to draw, and the words that a choice sends back.
// An event stream would do, but a browser has only six connections for a whole site.
/** @import { Conversations } from './conversations.js' */
/** @import { Duplex } from 'node:stream' */
import { createHash } from 'node:crypto'
import { isChild } from './conversations.js'

const PATH = '/api/subagent-models'

/** Accepts a WebSocket that is only written to. A plugin can import no library for that.
 * @param {import('node:http').IncomingMessage} request @param {Duplex} socket */
function accept(request, socket) {
  const key = `${request.headers['sec-websocket-key']}258EAFA5-E914-47DA-95CA-C5AB0DC85B11`
  const proof = `Sec-WebSocket-Accept: ${createHash('sha1').update(key).digest('base64')}`
  socket.write(`HTTP/1.1 101 OK\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n${proof}\r\n\r\n`)
  for (const event of ['data', 'end']) socket.on(event, () => socket.destroy()) // it says only goodbye
  return (/** @type {Dsh.Page} */ page) => {
    const text = Buffer.from(JSON.stringify(page))
    const [mark, bytes] =
      text.length < 126 ? [text.length, 0] : text.length < 65536 ? [126, 2] : [127, 8]
    const length = Buffer.alloc(8)
    length.writeBigUInt64BE(BigInt(text.length))
    socket.write(Buffer.concat([Buffer.of(0x81, mark), length.subarray(8 - bytes), text]))
  }
}

/** @param {Dsh.Context} ctx @param {Conversations} conversations */
export function servePages(ctx, conversations) {
  /** @type {Set<Duplex>} */ const open = new Set()
  ctx.effect(() => () => open.forEach(socket => socket.destroy()))

  /** @param {string} url */
  const headerFor = url =>
    conversations
      .headerOf(new URL(url, 'http://page').searchParams.get('session') ?? '')
      .catch(() => undefined)

  /** @param {import('node:http').IncomingMessage} request @param {Duplex} socket */
  async function push(request, socket) {
    const header = await headerFor(request.url ?? '')
    const conversation = header && (await conversations.of(header))
    if (!conversation || socket.destroyed) return void socket.destroy()
    const send = accept(request, socket)
    /** @type {Dsh.Page['pick']} */ let sent
    const redraw = () => {
      const { pickers, isUnreachable } = conversation
      const [pick, running] = [pickers[header.id], isChild(header) ? undefined : pickers['']]
      send({ pick: pick === sent ? undefined : pick, running, isUnreachable }) // the pick's is long
      sent = pick
    }
    socket.on('close', () => {
      open.delete(socket)
      conversation.pages.delete(redraw)
      conversation.tell(conversation.viewing())
    })
    open.add(socket)
    conversation.pages.set(redraw, header.id)
    conversation.tell(conversation.viewing())
    redraw()
  }

  /** @param {Request} request */
  async function answer(request) {
    const header = await headerFor(request.url)
    if (!header) return Response.json({ text: 'No such conversation.' }, { status: 404 })
    const words = await request.json().catch(() => undefined)
    if (!Array.isArray(words)) return Response.json({ text: 'Expected words.' }, { status: 400 })
    const { text, status } = await (await conversations.of(header)).command({ words }, header)
    return Response.json({ text }, { status: status ? 422 : 200 })
  }

  // The host checks its own sign-in on the first route, and we ask it to on the second.
  ctx.inject(['connection', 'webServer'], web => {
    const { connection, webServer } = web
    connection.fetch.register({
      path: PATH,
      methods: ['POST'],
      requestBody: 'buffered',
      fetch: answer,
    })
    web.effect(() =>
      webServer.registerUpgrade({
        path: PATH,
        handler(request, socket) {
          const status = connection.requestRejection(request)
          return status ? socket.end(`HTTP/1.1 ${status} No\r\n\r\n`) : push(request, socket)
        },
      }),
    )
  })
}
