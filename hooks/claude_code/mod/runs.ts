// What the mod keeps about one run of one subagent, from its first request to its end.
import type {
  EngineInterface,
  TurnStepChunk,
  TurnStepInput,
  TurnStepResult,
  TurnStopReason,
} from 'claude-code'
import { known } from './known'
import type { Binding } from './protocol'

export type Level = 'low' | 'medium' | 'high' | 'xhigh' | 'max'
export type Response = AsyncGenerator<TurnStepChunk, TurnStepResult>

export type Run = {
  /** The level in force. A model may ignore one that is passed with tool results alone. */
  level?: string | number
  /** Whether the model of its last request was such a model. */
  needsInput: boolean
  /** What the next request follows. */
  after: 'input' | 'tools' | 'nudge' | 'other'
  /** The models on which its next request has failed. The host may raise a new step between two. */
  tried: string[]
  /** The request in flight, and once it has failed, where it goes next. */
  attempt?: { model: string; next?: Promise<Binding | undefined> }
  /** Its last reply broke off. */
  wasTorn?: boolean
  /** The last text that it wrote, and whether a note of ours or an error has come since. */
  words?: string
  isNoted?: boolean
  /** Since our note, which used one of the host's two retries: the malformed tool calls in a row. */
  malformed?: number
  /** The text of our pending note, and whether it has had the one that asks it to finish. */
  note?: string
  isTold?: boolean
  /** The host has asked in vain for its structured result. */
  owesResult?: boolean
  servedModel?: string
  /** The reply in flight, and what stops waiting for it. */
  stream?: Response
  cut?: () => void
  /** Its last tool calls, and how many times running it has made them. */
  calls?: string
  repeats?: number
}

export const runs = new Map<string | undefined, Run>()

export const subagentOf = (e: { agentId?: string }) => e.agentId ?? known.teammate

/** The wire takes no half of a character. */
export const label = (text?: string) => text?.slice(0, 200).replace(/\p{Surrogate}/gu, '')

export async function listed($: EngineInterface, id: string) {
  return (await $.agent.list()).find(agent => agent.id === id)
}

export function bound(e: TurnStepInput, binding: Binding): TurnStepInput {
  return { ...e, model: binding.model, effort: (binding.effort as Level | undefined) ?? e.effort }
}

export const levelOf = (e: TurnStepInput, binding: Binding) =>
  binding.effort ? binding.effective : e.effort

/** Answers a step ourselves: no request is sent. Any text stays in its history and its report. */
export function* answer(
  e: TurnStepInput,
  text: string,
  stopReason: TurnStopReason,
  block = 0,
): Generator<TurnStepChunk, TurnStepResult> {
  if (text) yield { kind: 'text', index: block, text }
  yield { kind: 'stop', stopReason, usage: null }
  return { turnId: e.turnId, index: e.index, answer: text, toolUses: [], stopReason, usage: null }
}
