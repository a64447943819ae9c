// Puts a subagent's binding on each of its requests.
import type { EngineInterface, On, StreamNext, TurnStepInput } from 'claude-code'
import { chargeMain, claim, follow, metered, unfollow } from './charges'
import { instructions } from './compaction'
import { countRepeats, end, farewells, rescueWords, unlessCut, withNotice } from './finishing'
import { BROKEN, known } from './known'
import { keepLastWords, makingUpForNudge, needsNudge, nudge } from './nudges'
import type { Step } from './protocol'
import { firstUpdate, tell } from './relay'
import { send } from './requests'
import { answer, bound, label, listed, runs, subagentOf } from './runs'
import { admitted, isReloaded } from './slots'
import { hostSteps, takeSpawn } from './spawns'

/** Asks where we hold no binding for this step, or a limit may apply. Returns any refusal. */
async function bind($: EngineInterface, e: TurnStepInput, id: string, signal: AbortSignal) {
  const held = known.bindings.get(id)
  const first = e.index === 0
  const fits = !first && held?.hostModel === e.model && held.hostEffort === e.effort
  if (fits && !held.finish && !known.flags?.checksSteps) return
  const spawn = first ? await takeSpawn(id) : undefined
  const agent = spawn || held ? undefined : await listed($, id)
  if (first || !runs.has(id))
    runs.set(id, {
      after: first ? 'input' : 'tools',
      level: agent?.lastRequest?.effort,
      needsInput: true,
      tried: [],
    })
  if (first && !spawn?.wake) farewells.delete(id)
  if (spawn ? spawn.workflow || !e.agentId : !held && !agent?.cost) await follow($, id)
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
    name: label(agent?.name),
    description: label(agent?.description),
    repeats: runs.get(id)!.repeats,
  }
  if (!(spawn || held))
    step.parentModel =
      (step.parent && hostSteps.get(step.parent)?.model) || (await $.session.model())
  const verdict = admitted($, step, signal)
  return (await (fits ? verdict.catch(() => undefined) : verdict))?.deny
}

/** The main conversation's. Its cost has to be told from that of agents which have no meter. */
async function* watched(
  $: EngineInterface,
  e: TurnStepInput,
  reply: ReturnType<StreamNext<'turn.step'>>,
) {
  let ended = () => {}
  known.isBusy = true
  known.mainReply = new Promise(resolve => (ended = resolve))
  try {
    yield* metered($, reply, usage => chargeMain($, e.model, usage))
    return await reply.result
  } finally {
    known.mainReply = undefined
    ended()
  }
}

export function governSteps(on: On) {
  on('turn.step', async function* ($, e, next) {
    if (e.agentId || known.mayBePane) await firstUpdate
    hostSteps.set(e.agentId, e)
    const id = subagentOf(e)
    if (!id) return yield* watched($, e, next(e))
    const refusal = await bind($, e, id, next.signal)
    if (refusal) return yield* end(e, id, refusal)

    const run = runs.get(id)!
    const binding = known.bindings.get(id)!
    if (needsNudge(e, run, binding)) return yield* nudge(e, run, binding)
    const hasInput = run.after === 'input'
    run.after = 'other'
    const request = () => send($, e, next, id, run, hasInput)
    const { finish } = binding
    const reply = finish ? withNotice(e, id, finish, request()) : makingUpForNudge(run, request)
    const result = yield* unlessCut(e, id, run, reply)
    if (known.flags?.countsRepeats) countRepeats(run, result)
    if (result.toolUses.length) run.after = 'tools'
    return result
  }).catch(async function* ($, e, next) {
    const id = subagentOf(e)
    const binding = id && known.bindings.get(id)
    if (binding) return yield* next(bound(e, binding))
    const isNew = id && e.index === 0 && !next.called && !(await isReloaded($))
    return yield* isNew ? answer(e, BROKEN, 'end_turn') : next(e)
  })

  on('turn.complete', async ($, e, next) => {
    const id = subagentOf(e)
    if (id) {
      if (e.reason !== 'answer' || known.bindings.get(id)?.finish?.cuts) await claim($, id)
      await rescueWords($, id, e.reason === 'answer')
      unfollow(id)
      keepLastWords(id)
      runs.delete(id)
      instructions.delete(id)
      known.bindings.delete(id)
      hostSteps.delete(id)
      tell({ kind: 'done', agent: id, how: e.reason })
    } else known.isBusy = false
    return next(e)
  })
}
