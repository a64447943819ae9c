// What the main conversation has been told of the agent types. The host lists each once, so
// switching one later takes a note. The record is kept with the transcript and read anew each time,
// which makes it right after a resume, a branch or a rewind.
import type { EngineInterface, On } from 'claude-code'
import { known } from './known'
import type { Listing, Relist, Told } from './protocol'
import { ask, firstUpdate } from './relay'
import { hidingIsKnown } from './waiting'

const TOLD = { plugin: 'subagent-models', key: 'types' } as const

let turn: Promise<unknown> = Promise.resolve()

async function recall($: EngineInterface): Promise<Told> {
  return (await $.state.get(TOLD)).value ?? {}
}

/** Each answer builds on the one before, so these take turns. Gives the text to use. */
export function askOfTypes($: EngineInterface, question: Listing | Omit<Relist, 'told'>) {
  const answer = turn.then(async () => {
    const before = await recall($)
    const { text, told = before } = await ask({ ...question, told: before })
    known.told = told
    if (JSON.stringify(told) !== JSON.stringify(before))
      await $.state.set(TOLD, told, { lasts: 'transcript' }).catch(() => {})
    return text
  })
  turn = answer.catch(() => {})
  return answer
}

async function news($: EngineInterface, sentWhole?: string) {
  if (!(sentWhole || known.flags?.hidesAgents || (await recall($)).withheld)) return
  await firstUpdate
  return askOfTypes($, { kind: 'relist', text: sentWhole })
}

/** In a turn. `sentWhole` is a listing that has just gone out uncut. */
export async function relist($: EngineInterface, sentWhole?: string) {
  const text = await news($, sentWhole)
  if (text) await $.session.append({ message: { type: 'user', content: [{ type: 'text', text }] } })
}

export function announceTypes(on: On) {
  // Between turns a push sends no note, so that switches which cancel out leave none.
  on('prompt.submit', async ($, e, next) => {
    await hidingIsKnown($)
    const text = await news($)
    return next(text ? { ...e, context: [...(e.context ?? []), text] } : e)
  }).catch(($, e, next) => next(e))
}
