// Sends a subagent's request, again on each model that the daemon names, and reports what was served.
import type {
  AgentInfo,
  EngineInterface,
  On,
  StreamNext,
  TurnStepChunk,
  TurnStepInput,
  TurnUsage,
} from 'claude-code'
import { charge, metered, served } from './charges'
import { known } from './known'
import { ask } from './relay'
import { bound, levelOf, type Response, type Run, runs, subagentOf } from './runs'

// The host's words for the two failures whose row it holds back, to compact or to try again.
const TOO_LONG = 'Prompt is too long'
const TORN = 'Server error mid-response'

/** As soon as its usage is known, which is when the host charges for it. */
function report(
  $: EngineInterface,
  id: string,
  run: Run,
  e: TurnStepInput,
  sent: TurnStepInput,
  usage?: TurnUsage,
) {
  const request = served(id, sent.model, usage)
  request.model = run.servedModel = usage?.model ?? run.servedModel ?? sent.model
  request.triedEffort = typeof sent.effort === 'string' ? sent.effort : undefined
  // The host lists no workflow agent and no pane. There we know what was passed, unless it
  // looked unchanged on a moved model: then the host may send that model's default.
  const passed = sent.model === e.model || sent.effort !== e.effort ? run.level : undefined
  const complete = (agent?: AgentInfo) =>
    void (request.effort = agent?.lastRequest ? agent.lastRequest.effort : passed)
  return charge($, { served: request, complete })
}

const isUnfinished = (kinds: Set<string>) =>
  kinds.size > 0 && !kinds.has('stop') && !kinds.has('tool')

let neverRetries: Promise<boolean> | undefined

async function retriesAreOff($: EngineInterface) {
  return (await $.env.get('CLAUDE_CODE_MAX_RETRIES')) === '0'
}

async function afterFailure(id: string, run: Run, model: string, error: string) {
  const tried = [...run.tried, model]
  const verdict = await ask({ kind: 'failed', agent: id, error, tried }).catch(() => undefined)
  run.tried = verdict?.binding ? tried : []
  return verdict?.binding
}

export async function* send(
  $: EngineInterface,
  e: TurnStepInput,
  next: StreamNext<'turn.step'>,
  id: string,
  run: Run,
  hasInput: boolean,
): Response {
  for (let binding = known.bindings.get(id)!; ;) {
    const sent = bound(e, binding)
    if (hasInput || !binding.needsInput || !run.needsInput) run.level = levelOf(e, binding)
    run.needsInput = binding.needsInput ?? false
    const attempt: Run['attempt'] = (run.attempt = { model: sent.model })
    const isLastChance = run.wasTorn || (await (neverRetries ??= retriesAreOff($)))
    const reply = (run.stream = next(sent))
    const kinds = new Set<string>()
    // The host would keep half a reply, and end the subagent on hearing that it broke off.
    const held: TurnStepChunk[] = []
    for await (const chunk of metered($, reply, usage => report($, id, run, e, sent, usage))) {
      if (chunk.kind !== 'engine') kinds.add(chunk.kind)
      if (chunk.kind === 'tool') run.attempt = undefined // the host carries on by itself from there
      held.push(chunk)
      if (!(isLastChance && isUnfinished(kinds))) yield* held.splice(0)
    }
    const result = await reply.result
    if (known.bindings.get(id)?.finish?.cuts) return result
    run.wasTorn = isUnfinished(kinds)
    if (!next.signal.aborted && (run.wasTorn ? isLastChance : !kinds.size))
      attempt.next ??= afterFailure(id, run, sent.model, run.wasTorn ? TORN : TOO_LONG)
    const another = await attempt.next
    run.attempt = undefined
    if (!another) yield* held
    if (result.usage && !kinds.has('stop')) await report($, id, run, e, sent, result.usage)
    if (!another || next.signal.aborted) {
      run.tried = []
      return result
    }
    run.isNoted = true // the host has left a note of any reply that broke off
    binding = another
  }
}

export function watchFailures(on: On) {
  // A failed step says nothing of why, but the host's own error row does.
  on(
    'session.append',
    { door: 'response', origin: { kind: 'model', model: '<synthetic>' } },
    async ($, e, next) => {
      const id = subagentOf(e)
      const run = runs.get(id)
      const text = e.message.content[0]?.text
      if (!id || !run?.attempt || typeof text !== 'string') return next(e)
      run.attempt.next ??= afterFailure(id, run, run.attempt.model, text.slice(0, 500))
      if (!(await run.attempt.next)) return next(e)
      // It carries on, and the error must not pass for its last words.
      run.isNoted = true
      return next({ ...e, message: { ...e.message, content: [{ type: 'text', text: '' }] } })
    },
  )
}
