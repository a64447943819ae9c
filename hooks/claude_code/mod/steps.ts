// Puts a subagent's binding on each of its requests.
import type { EngineInterface, On, TurnStepInput } from 'claude-code'
import { instructions } from './compaction'
import { BROKEN, known } from './known'
import { keepLastWords, makingUpForNudge, needsNudge, nudge } from './nudges'
import type { Step } from './protocol'
import { ask, firstUpdate, tell } from './relay'
import { send } from './requests'
import { answer, bound, listed, type Response, runs, subagentOf } from './runs'
import { admitted, isReloaded } from './slots'
import { hostSteps, takeSpawn } from './spawns'

/** Asks for a binding where we hold none for this step. Returns a refusal, if that is the answer. */
async function bind($: EngineInterface, e: TurnStepInput, id: string, signal: AbortSignal) {
  const held = known.bindings.get(id)
  const first = e.index === 0
  if (!first && held?.hostModel === e.model && held.hostEffort === e.effort) return
  const spawn = first ? await takeSpawn(id) : undefined
  const agent = spawn || held ? undefined : await listed($, id)
  if (first || !runs.has(id))
    runs.set(id, {
      after: first ? 'input' : 'tools',
      level: agent?.lastRequest?.effort,
      needsInput: true,
      tried: [],
    })
  const step: Step = {
    kind: 'step',
    agent: id,
    model: e.model,
    effort: e.effort,
    first,
    turn: e.turnId,
    spawn,
    type: agent?.type,
    parent: agent?.parentId,
  }
  if (spawn || held) return (await ask(step)).deny
  step.parentModel = (step.parent && hostSteps.get(step.parent)?.model) || (await $.session.model())
  return (await admitted($, step, signal)).deny
}

async function* watched(reply: Response) {
  let ended = () => {}
  known.mainReply = new Promise(resolve => (ended = resolve))
  try {
    return yield* reply
  } finally {
    known.mainReply = undefined
    ended()
  }
}

export function governSteps(on: On) {
  on('turn.step', async function* ($, e, next) {
    await firstUpdate
    hostSteps.set(e.agentId, e)
    const id = subagentOf(e)
    if (!id) return yield* watched(next(e))
    const refusal = await bind($, e, id, next.signal)
    if (refusal) return yield* answer(e, refusal, 'end_turn')

    const run = runs.get(id)!
    if (needsNudge(e, run, known.bindings.get(id)!)) return yield* nudge(e, run)
    const hasInput = run.after === 'input'
    run.after = 'other'
    const result = yield* makingUpForNudge(run, () => send($, e, next, id, run, hasInput))
    if (result.toolUses.length) run.after = 'tools'
    return result
  }).catch(async function* ($, e, next) {
    const id = subagentOf(e)
    const binding = id && known.bindings.get(id)
    if (binding) return yield* next(bound(e, binding))
    const isNew = id && e.index === 0 && !next.called && !(await isReloaded($))
    return yield* isNew ? answer(e, BROKEN, 'end_turn') : next(e)
  })

  on('turn.complete', ($, e, next) => {
    const id = subagentOf(e)
    if (id) {
      keepLastWords(id)
      runs.delete(id)
      instructions.delete(id)
      known.bindings.delete(id)
      hostSteps.delete(id)
      tell({ kind: 'done', agent: id })
    }
    return next(e)
  })
}
