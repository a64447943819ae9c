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
import type { Binding, Step } from './protocol'
import { ask, firstUpdate, tell } from './relay'
import { admitted, isReloaded } from './slots'
import { hostSteps, type Level, takeSpawn } from './spawns'

const CARRY_ON = 'Carry on with your task.'
const TOO_LONG = 'Prompt is too long'

/** One run of one subagent, as far as its effort goes. */
type Run = {
  /** The level in force. A model may ignore one that is passed with tool results alone. */
  level?: string | number
  /** Whether the model of its last request was such a model. */
  needsInput?: boolean
  /** What the next request follows. */
  after: 'input' | 'tools' | 'nudge' | 'other'
  /** The level that the host was last seen to send. */
  seen?: string | number
  error?: string
  /** The last text that it wrote. */
  words?: string
  wordsBeforeNote?: string
  /** Since our note, which used one of the host's two retries: the malformed tool calls in a row. */
  malformed?: number
  /** The models on which its next request has failed. The host may raise a new step between two. */
  tried: string[]
}

const runs = new Map<string | undefined, Run>()
const lastWords = new Map<string, string>()
let nudgesWork = true

export const subagentOf = (e: { agentId?: string }) => e.agentId ?? known.teammate

async function listed($: EngineInterface, id: string) {
  return (await $.agent.list()).find(agent => agent.id === id)
}

function bound(e: TurnStepInput, binding: Binding): TurnStepInput {
  return { ...e, model: binding.model, effort: (binding.effort as Level | undefined) ?? e.effort }
}

const levelOf = (e: TurnStepInput, binding: Binding) => (binding.effort ? binding.effective : e.effort)

/** Answers a step ourselves: no request is sent. Any text would stay in its history and its report. */
function* answer(
  e: TurnStepInput,
  text: string,
  stopReason: TurnStopReason,
): Generator<TurnStepChunk, TurnStepResult> {
  if (text) yield { kind: 'text', index: 0, text }
  yield { kind: 'stop', stopReason, usage: null }
  return { turnId: e.turnId, index: e.index, answer: text, toolUses: [], stopReason, usage: null }
}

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
  step.parentModel = hostSteps.get(step.parent)?.model ?? (await $.session.model())
  return (await admitted($, step, signal)).deny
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
  hasInput: boolean,
) {
  for (let binding = known.bindings.get(id)!; ;) {
    const sent = bound(e, binding)
    if (hasInput || !binding.needsInput || !run.needsInput) run.level = levelOf(e, binding)
    run.needsInput = binding.needsInput
    run.error = undefined
    const result = yield* next(sent)
    await report($, id, run, e, sent, result)
    const isUntouched = result.stopReason === null && !result.answer && !result.toolUses.length
    // The one error that the host holds back, so as to compact.
    const error = (run as Run).error ?? TOO_LONG
    const tried = [...run.tried, sent.model]
    run.tried = []
    if (!isUntouched || next.signal.aborted) return result
    const verdict = await ask({ kind: 'failed', agent: id, error, tried }).catch(() => undefined)
    if (!verdict?.binding) return result
    run.tried = tried
    binding = verdict.binding
  }
}

const isMalformed = ({ stopReason, toolUses }: TurnStepResult) =>
  (stopReason ?? 'tool_use') === 'tool_use' && !toolUses.length // a reply with no block has no reason

/** Holds a reply back until it is known to be sound, since the host would keep a dropped one's text. */
async function* withOneRetry(request: () => AsyncGenerator<TurnStepChunk, TurnStepResult>) {
  const held: TurnStepChunk[] = []
  const reply = request()
  let piece = await reply.next()
  for (; !piece.done; piece = await reply.next()) held.push(piece.value)
  if (isMalformed(piece.value)) return yield* request()
  yield* held
  return piece.value
}

async function* watched(reply: AsyncGenerator<TurnStepChunk, TurnStepResult>) {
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
    const binding = known.bindings.get(id)!
    const wanted = levelOf(e, binding)
    const isStuck = run.needsInput && binding.needsInput && wanted !== undefined && wanted !== run.level
    if (run.after === 'nudge') nudgesWork = false
    if (run.after === 'tools' && isStuck && nudgesWork) {
      // The host drops a tool_use answer that has no call, adds a note, and steps again with input.
      run.after = 'nudge'
      run.malformed = 0
      run.wordsBeforeNote = run.words
      return yield* answer(e, '', 'tool_use')
    }
    const hasInput = run.after === 'input'
    run.after = 'other'
    const request = () => send($, e, next, id, run, hasInput)
    const result = yield* run.malformed === 1 ? withOneRetry(request) : request()
    run.malformed = isMalformed(result) && run.malformed === 0 ? 1 : undefined
    if (result.answer && !isMalformed(result)) [run.words, run.wordsBeforeNote] = [result.answer, undefined]
    if (result.toolUses.length) run.after = 'tools'
    return result
  }).catch(async function* ($, e, next) {
    const id = subagentOf(e)
    const binding = id && known.bindings.get(id)
    if (binding) return yield* next(bound(e, binding))
    const isNew = id && e.index === 0 && !next.called && !(await isReloaded($))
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

  // When a forked skill runs out of turns, the host looks for its last words only as far back as our note.
  on('agent.report', { status: 'completed', text: '' }, ($, e, next) => {
    const text = lastWords.get(e.agentId)
    lastWords.delete(e.agentId)
    return next(text ? { ...e, text } : e)
  })

  on('turn.complete', ($, e, next) => {
    const id = subagentOf(e)
    if (id) {
      const words = runs.get(id)?.wordsBeforeNote
      if (words) lastWords.set(id, words)
      else lastWords.delete(id)
      runs.delete(id)
      known.bindings.delete(id)
      hostSteps.delete(id)
      tell({ kind: 'done', agent: id })
    }
    return next(e)
  })
}
