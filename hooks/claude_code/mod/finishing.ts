// A subagent that has to finish: its tools are refused, and its parent hears why.
import type { EngineInterface, On, TurnStepChunk, TurnStepInput, TurnStepResult } from 'claude-code'
import { known } from './known'
import type { Finish } from './protocol'
import { answer, listed, type Response, type Run, runs, subagentOf } from './runs'

const HANDS_BACK = /^(StructuredOutput|SubagentHandback|SendMessage)$/
const WANTS_RESULT = '[structured-output-enforce]'

/** What it last wrote before it was told to finish, and all that it has said since. */
type Farewell = { earlier?: string; said: string[]; notice: string }

/** Of those that were finished. They outlast a run, since the host may wake it for another. */
export const farewells = new Map<string, Farewell>()

function farewell(id: string, notice: string) {
  if (!farewells.has(id)) farewells.set(id, { earlier: runs.get(id)?.words, said: [], notice })
  return farewells.get(id)!
}

const wordsOf = ({ earlier, said }: Farewell) => (said.length ? said.join('\n\n') : earlier)

/** Sends nothing. What it last wrote becomes its report. */
export function* end(e: TurnStepInput, id: string, notice: string, block = 0) {
  const text = [wordsOf(farewell(id, notice)), notice].filter(Boolean).join('\n\n')
  return yield* answer(e, text, 'end_turn', block)
}

/** A workflow's script gets a reply with no event in between, so the reason goes into the reply. */
export async function* withNotice(
  e: TurnStepInput,
  id: string,
  { notice }: Finish,
  reply: Response,
): Response {
  const { said } = farewell(id, notice)
  const held: TurnStepChunk[] = []
  let piece = await reply.next()
  // A failure is all the host's own chunks, and it has to see those for a fallback to follow.
  for (; !piece.done && piece.value.kind === 'engine'; piece = await reply.next()) yield piece.value
  for (; !piece.done; piece = await reply.next()) held.push(piece.value)
  const { answer: text, toolUses } = piece.value
  if (text.trim()) said.push(text)
  const isLast =
    !toolUses.length && held.some(c => c.kind === 'stop' && c.stopReason === 'end_turn')
  if (isLast && !text.trim()) return yield* end(e, id, notice, held.length)
  const last = isLast && held.findLast(chunk => chunk.kind === 'text')
  for (const chunk of held)
    yield last && chunk === last ? { ...last, text: `${last.text}\n\n${notice}` } : chunk
  return piece.value
}

/** Passes a reply on, unless the user cuts it off first. */
export async function* unlessCut(
  e: TurnStepInput,
  id: string,
  run: Run,
  reply: Response,
): Response {
  for (let blocks = 0, text = ''; ;) {
    const finish = known.bindings.get(id)?.finish
    if (finish?.cuts) {
      void run.stream?.return(undefined as never).catch(() => {})
      const { earlier, said } = farewell(id, finish.notice)
      if (text.trim()) said.push(...(said.length || !earlier ? [] : [earlier]), text)
      return yield* end(e, id, finish.notice, blocks)
    }
    const piece = await new Promise<IteratorResult<TurnStepChunk, TurnStepResult> | void>(
      (resolve, reject) => ((run.cut = resolve), reply.next().then(resolve, reject)),
    )
    if (!piece) continue
    if (piece.done) return piece.value
    if ('index' in piece.value) blocks = piece.value.index + 1
    if (piece.value.kind === 'text') text += piece.value.text
    yield piece.value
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

/** A script gets no text from one that failed or owes a structure, so the words go above it. */
export async function rescueWords($: EngineInterface, id: string, hasAnswered: boolean) {
  const left = farewells.get(id)
  const isLost = hasAnswered ? runs.get(id)?.owesResult : !(await listed($, id)) && !known.teammate
  if (!left || !isLost) return
  const lead = `The workflow's agent ${id} gave no result. Its last words, not the user's:`
  const text = [lead, wordsOf(left) ?? '(none)', left.notice].join('\n\n')
  const message = { type: 'user' as const, content: [{ type: 'text', text }] }
  await $.session.append({ agentId: known.bindings.get(id)?.parent, message }).catch(() => {})
}

function refusal(id: string | undefined, tool: string) {
  const run = runs.get(id)
  if (run && tool === 'StructuredOutput') run.owesResult = false
  const finish = known.bindings.get(id ?? '')?.finish
  return finish && !HANDS_BACK.test(tool) ? { deny: finish.note } : undefined
}

/** Elsewhere the main conversation's tools never pass through here. */
export function governPane(on: On) {
  on('tool.call', { tool: /./ }, ($, e, next) => refusal(subagentOf(e), e.tool) ?? next(e))
}

export function governFinishing(on: On) {
  on('session.append', { door: 'note', agentId: /./ }, ($, e, next) => {
    const run = runs.get(e.agentId)
    if (run && String(e.message.content[0]?.text).startsWith(WANTS_RESULT)) run.owesResult = true
    return next(e)
  })

  on('tool.call', { agentId: /./ }, ($, e, next) => refusal(e.agentId, e.tool) ?? next(e))

  // A report that was handed back by a tool, or that the host found further up.
  on('agent.report', { agentId: /./ }, ($, e, next) => {
    const left = farewells.get(e.agentId)
    if (!left || e.text.includes(left.notice)) return next(e)
    return next({ ...e, text: [e.text || wordsOf(left), left.notice].filter(Boolean).join('\n\n') })
  })
}
