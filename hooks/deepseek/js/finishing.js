// A subagent that has to finish: its tools are refused, and its parent hears why.
/** @import { Child } from './children.js' */
/** @import { Conversations } from './conversations.js' */

/** What it last wrote becomes its report. @param {Child} child @param {string} notice */
export const farewell = (child, notice) => [child.words, notice].filter(Boolean).join('\n\n')

/** Answers a step ourselves. @param {string} text @returns {Dsh.Stream} */
export async function* reply(text, index = 0) {
  if (text) {
    yield { type: 'block-start', index, blockType: 'text' }
    yield { type: 'text-delta', index, text }
    yield { type: 'block-end', index, block: { type: 'text', text } }
  }
  yield { type: 'finish', reason: { kind: 'stop' } }
}

/** @param {Child} child @param {string} text */
function keep(child, text) {
  if (!text.trim()) return
  child.words = child.hasReported ? `${child.words}\n\n${text}` : text
  child.hasReported = child.isTold
}

/** Passes a reply on and keeps its words, unless the user cuts it off first.
 * @param {Child} child @param {Dsh.Stream} stream @returns {Dsh.Stream} */
export async function* unlessCut(child, stream) {
  /** @type {Map<number, Dsh.Block>} */ const unfinishedCalls = new Map()
  let [text, blocks] = ['', 0]
  try {
    while (!child.binding?.finish?.cuts) {
      /** @type {IteratorResult<Dsh.Chunk> | void} */
      const piece = await new Promise((resolve, reject) => {
        child.cut = resolve
        stream.next().then(resolve, reject)
      })
      if (!piece) continue
      if (piece.done) return
      const chunk = piece.value
      if ('index' in chunk) blocks = Math.max(blocks, chunk.index + 1)
      if (chunk.type === 'text-delta') text += chunk.text
      if (chunk.type === 'tool-call-delta' && chunk.name)
        unfinishedCalls.set(chunk.index, {
          type: 'tool-call',
          id: chunk.id,
          name: chunk.name,
          arguments: '{}',
        })
      if (chunk.type === 'block-end') unfinishedCalls.delete(chunk.index)
      if (chunk.type === 'finish') {
        keep(child, text)
        yield chunk
        return void (await stream.next())
      }
      yield chunk
    }
    for (const [index, block] of unfinishedCalls) yield { type: 'block-end', index, block }
    const { notice } = child.binding.finish
    child.ending = notice
    child.abandoned = child.agent.phase?.abort
    const last = farewell(child, notice)
    child.hasReported = !!child.words
    keep(child, text)
    yield* reply(text ? `\n\n${last}` : last, blocks)
  } finally {
    void stream.return(undefined).catch(() => {})
  }
}

/** A workflow's script gets a reply with no event in between, so the reason goes into the reply.
 * @param {Child} child @param {string} notice @param {Dsh.Stream} stream @returns {Dsh.Stream} */
export async function* withNotice(child, notice, stream) {
  const chunks = await Array.fromAsync(stream)
  const ends = chunks.filter(chunk => chunk.type === 'block-end')
  const isLast =
    chunks.some(chunk => chunk.type === 'finish' && chunk.reason.kind === 'stop') &&
    !ends.some(({ block }) => block.type === 'tool-call')
  if (!isLast || child.ending) return yield* chunks
  const last = ends.findLast(({ block }) => block.type === 'text' && block.text?.trim())
  if (!last) {
    yield* chunks.filter(chunk => chunk.type === 'usage')
    return yield* reply(farewell(child, notice))
  }
  for (const chunk of chunks) {
    if (chunk === last) yield { type: 'text-delta', index: last.index, text: `\n\n${notice}` }
    yield chunk === last
      ? { ...last, block: { ...last.block, text: `${last.block.text}\n\n${notice}` } }
      : chunk
  }
}

/** The same JSON with its keys in order. @param {string} text */
function canonical(text) {
  try {
    return JSON.stringify(JSON.parse(text), (_, value) =>
      value?.constructor === Object ? Object.fromEntries(Object.entries(value).sort()) : value,
    )
  } catch {
    return text
  }
}

/** How many times running it has made the same calls. Their text stays here.
 * @param {Child} child @param {Dsh.Stream} stream @returns {Dsh.Stream} */
export async function* countRepeats(child, stream) {
  if (!child.conversation.flags?.countsRepeats) return yield* stream
  const made = []
  for await (const chunk of stream) {
    if (chunk.type === 'block-end' && chunk.block.type === 'tool-call')
      made.push(`${chunk.block.name} ${canonical(chunk.block.arguments ?? '')}`)
    yield chunk
  }
  const distinct = [...new Set(made)].sort()
  if (!distinct.length) return
  const earlier = distinct.join() === child.calls ? child.repeats : 0
  child.calls = distinct.join()
  child.repeats = earlier + Math.floor(made.length / distinct.length)
}

/** @param {Dsh.Context} ctx @param {Conversations} conversations */
export function governFinishing(ctx, { children }) {
  ctx.on('tools/pre-execute', (call, next) => {
    const finish = children.get(call.agent?.id)?.binding?.finish
    const isToParent = call.arguments?.agent_id === call.agent?.session.header.parentSession
    // Where tools are called from code, each of those calls comes here too.
    const handsBack =
      /^(structured_output|run_code)$/.test(call.name) ||
      (call.name === 'send_message' && isToParent)
    return finish && !handsBack ? { kind: 'deny', reason: finish.note } : next()
  })
}
