// The web half's route: a stream of what to draw, and the words that a choice sends back.
/** @import { Conversations } from './conversations.js' */
import { isChild } from './conversations.js'

const PATH = '/api/subagent-models'

/** @param {Dsh.Context} ctx @param {Conversations} conversations */
export function servePages(ctx, conversations) {
  /** @type {Set<() => void>} */ const open = new Set()
  ctx.effect(() => () => open.forEach(close => close()))

  /** @param {Dsh.Header} header @param {AbortSignal} signal */
  async function stream(header, signal) {
    const conversation = await conversations.of(header)
    /** @type {Dsh.Page} */ let sent = {}
    const body = new ReadableStream({
      start(controller) {
        function redraw() {
          const { pickers, isUnreachable } = conversation
          const now = {
            pick: pickers[header.id],
            running: isChild(header) ? undefined : pickers[''],
          }
          // The menu of models may be long, and seldom changes.
          const news = {
            ...now,
            pick: now.pick === sent.pick ? undefined : now.pick,
            isUnreachable,
          }
          sent = now
          controller.enqueue(`data: ${JSON.stringify(news)}\n\n`)
        }
        function close() {
          if (!open.delete(close)) return
          conversation.pages.delete(redraw)
          if (![...conversation.pages.values()].includes(header.id))
            delete conversation.pickers[header.id]
          conversation.tell(conversation.viewing())
          controller.close()
        }
        open.add(close)
        conversation.pages.set(redraw, header.id)
        conversation.tell(conversation.viewing())
        redraw()
        signal.aborted ? close() : signal.addEventListener('abort', close)
      },
    })
    const headers = { 'content-type': 'text/event-stream', 'cache-control': 'no-store' }
    return new Response(body, { headers })
  }

  /** @param {Request} request */
  async function answer(request) {
    const id = new URL(request.url).searchParams.get('session') ?? ''
    const header = await conversations.headerOf(id).catch(() => undefined)
    if (!header) return Response.json({ text: 'No such conversation.' }, { status: 404 })
    if (request.method === 'GET') return stream(header, request.signal)
    const words = await request.json().catch(() => undefined)
    if (!Array.isArray(words)) return Response.json({ text: 'Expected words.' }, { status: 400 })
    const { text, status } = await (await conversations.of(header)).command({ words }, header)
    return Response.json({ text }, { status: status ? 422 : 200 })
  }

  // The host admits only requests with its own sign-in.
  ctx.inject(['connection'], ({ connection }) => {
    const methods = ['GET', 'POST']
    connection.fetch.register({ path: PATH, methods, requestBody: 'buffered', fetch: answer })
  })
}
