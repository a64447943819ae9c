// A subagent that has to finish: its tools are refused, and its parent hears why.
import type { EngineInterface, On, TurnStepChunk, TurnStepInput, TurnStepResult } from 'claude-code'
import { known } from './known'
import type { Finish } from './protocol'
import { answer, type Response, type Run, runs, subagentOf } from './runs'

const HANDS_BACK = /^(StructuredOutput|SubagentHandback|SendMessage)$/
const WANTS_RESULT = '[structured-output-enforce]'

/** Of those that were finished. They outlast a run, since the host may wake it for another. */
export const farewells = new Map<string, { words?: string; notice: string }>()

const lastWords = (id: string) => farewells.get(id)?.words ?? runs.get(id)?.words

/** Sends nothing. What it last wrote becomes its report. */
export function* end(e: TurnStepInput, id: string, notice: string) {
  const words = lastWords(id)
  farewells.set(id, { words, notice })
  return yield* answer(e, [words, notice].filter(Boolean).join('\n\n'), 'end_turn')
}

/** A workflow's script gets a reply with no event in between, so the reason goes into the reply. */
export async function* withNotice(
  e: TurnStepInput,
  id: string,
  { notice }: Finish,
  reply: Response,
): Response {
  const held: TurnStepChunk[] = []
  let piece = await reply.next()
  for (; !piece.done; piece = await reply.next()) held.push(piece.value)
  const result = piece.value
  farewells.set(id, { words: result.answer.trim() || lastWords(id), notice })
  const isLast = held.some(chunk => chunk.kind === 'stop' && chunk.stopReason === 'end_turn')
  if (isLast && !result.answer.trim() && !result.toolUses.length) return yield* end(e, id, notice)
  const last = isLast && !result.toolUses.length && held.findLast(chunk => chunk.kind === 'text')
  for (const chunk of held)
    yield last && chunk === last ? { ...last, text: `${last.text}\n\n${notice}` } : chunk
  return result
}

/** Passes a reply on, unless the user cuts it off first. */
export async function* unlessCut(
  e: TurnStepInput,
  id: string,
  run: Run,
  reply: Response,
): Response {
  for (;;) {
    const finish = known.bindings.get(id)?.finish
    if (finish?.cuts) return yield* end(e, id, finish.notice)
    const piece = await new Promise<IteratorResult<TurnStepChunk, TurnStepResult> | void>(
      (resolve, reject) => ((run.cut = resolve), reply.next().then(resolve, reject)),
    )
    if (piece?.done) return piece.value
    if (piece) yield piece.value
  }
}

export function cutRequests() {
  for (const [id, run] of runs) if (known.bindings.get(id!)?.finish?.cuts) run.cut?.()
}

/** How many times running it has made the same calls. Their text stays here. */
export function countRepeats(run: Run, { toolUses }: TurnStepResult) {
  const sorted = (_: string, value: unknown) =>
    value?.constructor === Object ? Object.fromEntries(Object.entries(value).sort()) : value
  const distinct = new Set(toolUses.map(use => JSON.stringify([use.name, use.input], sorted)))
  if (!distinct.size) return
  const calls = [...distinct].sort().join()
  const earlier = calls === run.calls ? (run.repeats ?? 0) : 0
  Object.assign(run, { calls, repeats: earlier + Math.floor(toolUses.length / distinct.size) })
}

/** A script that asked for a schema gets an error in place of text, so the words go above it. */
export async function rescueWords($: EngineInterface, id: string) {
  const farewell = farewells.get(id)
  if (!farewell || !runs.get(id)?.owesResult) return
  const lead = `The workflow's agent ${id} gave no structured result. Its last words, not the user's:`
  const text = [lead, farewell.words ?? '(none)', farewell.notice].join('\n\n')
  const message = { type: 'user' as const, content: [{ type: 'text', text }] }
  await $.session.append({ agentId: known.bindings.get(id)?.parent, message }).catch(() => {})
}

export function governFinishing(on: On) {
  on('session.append', { door: 'note', agentId: /./ }, ($, e, next) => {
    const run = runs.get(e.agentId)
    if (run && String(e.message.content[0]?.text).startsWith(WANTS_RESULT)) run.owesResult = true
    return next(e)
  })

  on('tool.call', { tool: /./ }, ($, e, next) => {
    const run = runs.get(subagentOf(e))
    if (run && e.tool === ('StructuredOutput' as string)) run.owesResult = false
    const finish = known.bindings.get(subagentOf(e) ?? '')?.finish
    return finish && !HANDS_BACK.test(e.tool) ? { deny: finish.note } : next(e)
  })

  // A report that was handed back by a tool, or that the host found further up.
  on('agent.report', { agentId: /./ }, ($, e, next) => {
    const { words, notice } = farewells.get(e.agentId) ?? {}
    if (!notice || e.text.includes(notice)) return next(e)
    return next({ ...e, text: [e.text || words, notice].filter(Boolean).join('\n\n') })
  })
}
