// Gives a subagent's next request a note, as finishing or a change of effort needs, and hides the traces.
import type { On, TurnStepInput, TurnStepResult } from 'claude-code'
import { known } from './known'
import type { Binding } from './protocol'
import { answer, levelOf, type Response, type Run, runs, subagentOf } from './runs'

const CARRY_ON = 'Carry on with your task.'

const lastWords = new Map<string, string>()
let nudgesWork = true

export function needsNudge(e: TurnStepInput, run: Run, binding: Binding) {
  if (run.after === 'nudge') nudgesWork = false
  if (binding.finish && !run.isTold) return nudgesWork
  const wanted = levelOf(e, binding)
  const isStuck =
    run.needsInput && binding.needsInput && wanted !== undefined && wanted !== run.level
  return run.after === 'tools' && isStuck && nudgesWork
}

/** The host drops a tool_use answer that has no call, adds a note, and steps again with input. */
export function* nudge(e: TurnStepInput, run: Run, { finish }: Binding) {
  const note = finish && !run.isTold ? finish.note : CARRY_ON
  Object.assign(run, { after: 'nudge', malformed: 0, isNoted: true, note, isTold: !!finish })
  return yield* answer(e, '', 'tool_use')
}

const isMalformed = ({ stopReason, toolUses }: TurnStepResult) =>
  (stopReason ?? 'tool_use') === 'tool_use' && !toolUses.length // a reply with no block has no reason

/** Holds a reply back until it is known to be sound, since the host would keep a dropped one's text. */
async function* withOneRetry(request: () => Response): Response {
  const held = []
  const reply = request()
  let piece = await reply.next()
  for (; !piece.done; piece = await reply.next()) held.push(piece.value)
  if (isMalformed(piece.value)) return yield* request()
  yield* held
  return piece.value
}

/** Makes up for the retry that a nudge has used, should it be needed. */
export async function* makingUpForNudge(run: Run, request: () => Response): Response {
  const result = yield* run.malformed === 1 ? withOneRetry(request) : request()
  if (run.after !== 'nudge')
    run.malformed = isMalformed(result) && run.malformed === 0 ? 1 : undefined
  if (result.answer && !isMalformed(result))
    Object.assign(run, { words: result.answer, isNoted: false })
  return result
}

export function keepLastWords(id: string) {
  const run = runs.get(id)
  if (run?.isNoted) lastWords.set(id, run.words ?? '')
  else lastWords.delete(id)
}

export function hideNudges(on: On) {
  // The host's note says that a tool call failed, which after a nudge is false.
  on('session.append', { door: 'note', origin: { kind: 'engine' } }, ($, e, next) => {
    const run = runs.get(subagentOf(e))
    if (!run) return next(e)
    const wasNudged = run.after === 'nudge'
    if (run.after !== 'tools') run.after = 'input'
    return next(
      wasNudged
        ? {
            ...e,
            message: { ...e.message, content: [{ type: 'text', text: run.note ?? CARRY_ON }] },
          }
        : e,
    )
  })

  // Should the host ever take a nudge for the final answer, the subagent must not end there.
  on('classic.SubagentStop', ($, e, next) =>
    runs.get(e.agent_id)?.after === 'nudge' ? { block: CARRY_ON } : next(e),
  )

  // Looking for a subagent's last words, the host may stop at our note or at an error that we emptied.
  on('agent.report', { text: /^(\(no content\))?$/ }, ($, e, next) => {
    const text = lastWords.get(e.agentId)
    lastWords.delete(e.agentId)
    return next(text !== undefined && (e.text || e.status === 'completed') ? { ...e, text } : e)
  })
}

export function guardPane(on: On) {
  on('classic.Stop', ($, e, next) =>
    runs.get(known.teammate)?.after === 'nudge' ? { block: CARRY_ON } : next(e),
  )
}
