// Puts a subagent's binding on each of its requests, and reports what was served.
import type {
  EngineInterface,
  On,
  StreamNext,
  TurnStepChunk,
  TurnStepInput,
  TurnStepResult,
  TurnStopReason,
} from 'claude-code'
import { BROKEN, known } from './known'
import type { Binding } from './protocol'
import { ask, firstUpdate, tell } from './relay'
import { hostEfforts, type Level, takeSpawn } from './spawns'

const CARRY_ON = 'Carry on with your task.'

/** One run of one subagent, as far as its effort goes. */
type Run = {
  /** The last level passed with new input. The API ignores one passed with tool results alone. */
  level?: string | number
  /** What the next request follows. */
  after: 'input' | 'tools' | 'nudge' | 'other'
  /** The level that the host was last seen to send. */
  seen?: string | number
  error?: string
}

const runs = new Map<string | undefined, Run>()
let nudgesWork = true

export const subagentOf = (e: { agentId?: string }) => e.agentId ?? known.teammate

async function listed($: EngineInterface, id: string) {
  return (await $.agent.list()).find(agent => agent.id === id)
}

function bound(e: TurnStepInput, binding: Binding): TurnStepInput {
  return { ...e, model: binding.model, effort: (binding.effort as Level | undefined) ?? e.effort }
}

/** Answers a step ourselves: no request is sent. */
function* answer(
  e: TurnStepInput,
  text: string,
  stopReason: TurnStopReason,
): Generator<TurnStepChunk, TurnStepResult> {
  yield { kind: 'text', index: 0, text }
  yield { kind: 'stop', stopReason, usage: null }
  return { turnId: e.turnId, index: e.index, answer: text, toolUses: [], stopReason, usage: null }
}

/** Asks for a binding where we hold none for this step. Returns a refusal, if that is the answer. */
async function bind($: EngineInterface, e: TurnStepInput, id: string) {
  const held = known.bindings.get(id)
  const first = e.index === 0
  if (!first && held?.hostModel === e.model && held.hostEffort === e.effort) return
  const spawn = first ? await takeSpawn(id) : undefined
  const agent = spawn || held ? undefined : await listed($, id)
  if (first || !runs.has(id))
    runs.set(id, { after: first ? 'input' : 'tools', level: agent?.lastRequest?.effort })
  const about = { spawn, type: agent?.type, parent: agent?.parentId }
  return (
    await ask({
      kind: 'step',
      agent: id,
      model: e.model,
      effort: e.effort,
      first,
      turn: e.turnId,
      ...about,
    })
  ).deny
}

async function report(
  $: EngineInterface,
  id: string,
  run: Run,
  e: TurnStepInput,
  sent: TurnStepInput,
  result: TurnStepResult,
) {
  if (!result.usage) return
  const isLast = !result.toolUses.length // by the turn's end the host has dropped a foreground agent
  const agent = run.seen !== sent.effort || isLast ? await listed($, id) : undefined
  if (run.seen !== sent.effort) {
    const last = agent?.lastRequest
    // The host lists no workflow agent and no pane. There we know what was passed, unless it
    // looked unchanged on a moved model: then the host may send that model's default.
    const isCertain = sent.model === e.model || sent.effort !== e.effort
    run.seen = last ? last.effort : isCertain ? run.level : undefined
  }
  tell({
    kind: 'served',
    agent: id,
    triedModel: sent.model,
    triedEffort: typeof sent.effort === 'string' ? sent.effort : undefined,
    model: result.usage.model,
    effort: run.seen,
    input: result.usage.input_tokens,
    output: result.usage.output_tokens,
    cacheRead: result.usage.cache_read_input_tokens,
    cacheWrite: result.usage.cache_creation_input_tokens,
  })
  if (isLast && agent?.cost?.usd) tell({ kind: 'cost', agent: id, usd: agent.cost.usd })
}

/** Sends the request, and again on each fallback model that the daemon names. */
async function* send(
  $: EngineInterface,
  e: TurnStepInput,
  next: StreamNext<'turn.step'>,
  id: string,
  run: Run,
) {
  const tried: string[] = []
  for (let sent = bound(e, known.bindings.get(id)!); ;) {
    run.error = undefined
    const result = yield* next(sent)
    await report($, id, run, e, sent, result)
    const { error } = run as Run
    const isUntouched = result.stopReason === null && !result.answer && !result.toolUses.length
    if (!error || !isUntouched || next.signal.aborted) return result
    tried.push(sent.model)
    const verdict = await ask({ kind: 'failed', agent: id, error, tried }).catch(() => undefined)
    if (!verdict?.binding) return result
    sent = bound(e, verdict.binding)
  }
}

export function governSteps(on: On) {
  on('turn.step', async function* ($, e, next) {
    await firstUpdate
    hostEfforts.set(e.agentId, e.effort)
    const id = subagentOf(e)
    if (!id) return yield* next(e)
    const refusal = await bind($, e, id)
    if (refusal) return yield* answer(e, refusal, 'end_turn')

    const run = runs.get(id)!
    const wanted = bound(e, known.bindings.get(id)!).effort
    if (run.after === 'nudge') nudgesWork = false
    if (run.after === 'tools' && wanted !== undefined && wanted !== run.level && nudgesWork) {
      // The host drops a tool_use answer that has no call, adds a note, and steps again with input.
      run.after = 'nudge'
      return yield* answer(e, 'Continuing.', 'tool_use')
    }
    if (run.after === 'input') run.level = wanted
    run.after = 'other'
    const result = yield* send($, e, next, id, run)
    if (result.toolUses.length) run.after = 'tools'
    return result
  }).catch(async function* ($, e, next) {
    const id = subagentOf(e)
    const binding = id && known.bindings.get(id)
    if (binding) return yield* next(bound(e, binding))
    const isNew = id && e.index === 0 && !next.called
    return yield* isNew ? answer(e, BROKEN, 'end_turn') : next(e)
  })

  // The host's note says that a tool call failed, which after a nudge is false.
  on('session.append', { door: 'note', origin: { kind: 'engine' } }, ($, e, next) => {
    const run = runs.get(subagentOf(e))
    if (!run) return next(e)
    const wasNudged = run.after === 'nudge'
    if (run.after !== 'tools') run.after = 'input'
    return next(
      wasNudged
        ? { ...e, message: { ...e.message, content: [{ type: 'text', text: CARRY_ON }] } }
        : e,
    )
  })

  // A failed step says nothing of why, but the host's own error row does.
  on(
    'session.append',
    { door: 'response', origin: { kind: 'model', model: '<synthetic>' } },
    ($, e, next) => {
      const run = runs.get(subagentOf(e))
      const text = e.message.content[0]?.text
      if (run && typeof text === 'string') run.error = text.slice(0, 500)
      return next(e)
    },
  )

  // Should the host ever take a nudge for the final answer, the subagent must not end there.
  on('classic.SubagentStop', ($, e, next) =>
    runs.get(e.agent_id)?.after === 'nudge' ? { block: CARRY_ON } : next(e),
  )
  on('classic.Stop', ($, e, next) =>
    runs.get(known.teammate)?.after === 'nudge' ? { block: CARRY_ON } : next(e),
  )

  on('turn.complete', ($, e, next) => {
    const id = subagentOf(e)
    if (id) {
      runs.delete(id)
      known.bindings.delete(id)
      hostEfforts.delete(id)
      tell({ kind: 'done', agent: id })
    }
    return next(e)
  })
}
