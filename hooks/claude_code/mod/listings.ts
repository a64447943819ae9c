// Trims the listings of skills and agent types as they are stored, so no history ever changes.
// Hiding a type at `agent.offer` would cost a dispatch for every type at every request.
import type { EngineInterface, On } from 'claude-code'
import { known } from './known'
import type { Flags, Listing, Relist } from './protocol'
import { ask, firstUpdate } from './relay'
import { listed, subagentOf } from './runs'
import { spawnOf } from './spawns'
import { hidingIsKnown } from './waiting'

// The host sifts rows by a list of names itself, but would send us each to try a pattern.
const LISTING = {
  door: 'attachment',
  message: { name: ['skill_listing', 'agent_listing_delta'] },
} as const
const WITHHELD = { plugin: 'subagent-models', key: 'withheld' } as const

const answers = new Map<
  boolean,
  { text: string; flags?: Flags; answer: Promise<string | undefined> }
>()
let lastOfSkills = ''
let turn: Promise<unknown> = Promise.resolve()

const withheld = () => Object.keys(known.told.withheld ?? {})

/** Each answer builds on the one before, so these take turns. */
function askOfTypes($: EngineInterface, question: Listing | Omit<Relist, 'told'>) {
  const answer = turn.then(async () => {
    const before = withheld().join()
    const { text, told } = await ask({ ...question, told: known.told })
    known.told = told ?? known.told
    if (withheld().join() !== before)
      await $.state.set(WITHHELD, withheld(), { lasts: 'transcript' }).catch(() => {})
    return text
  })
  turn = answer.catch(() => {})
  return answer
}

/** Tells the main conversation of the types that were switched since it saw their listing. */
export async function relist($: EngineInterface, sentWhole?: string) {
  if (!(sentWhole || known.flags?.hidesAgents || withheld().length)) return
  const text = await askOfTypes($, { kind: 'relist', text: sentWhole })
  if (text) await $.session.append({ message: { type: 'user', content: [{ type: 'text', text }] } })
}

/** A resumed conversation is sent no new listing. Says whether any type was kept from it. */
export async function recallWithheld($: EngineInterface) {
  const { value = [] } = await $.state.get(WITHHELD)
  known.told = { withheld: Object.fromEntries(value.map(type => [type, ''])) }
  return value.length > 0
}

async function forMain($: EngineInterface, text: string, ofAgents: boolean) {
  if (!ofAgents) return forAnyone({ kind: 'listing', text }, !!known.flags?.hiddenSkills)
  if (known.flags?.hidesAgents) return askOfTypes($, { kind: 'listing', text, ofAgents })
  void relist($, text).catch(() => {})
}

async function forSubagent($: EngineInterface, text: string, ofAgents: boolean, agent: string) {
  await firstUpdate
  const { trimsListings, hidesAgents, hiddenSkills } = known.flags ?? {}
  const isUnannounced = trimsListings && !known.bindings.has(agent) && !(await spawnOf(agent))
  const type = isUnannounced ? (await listed($, agent))?.type : undefined
  const trims = trimsListings || (ofAgents ? hidesAgents : hiddenSkills)
  return forAnyone({ kind: 'listing', text, ofAgents, agent, type }, !!trims)
}

/** Unless types differ in what they are shown, one text has one answer until the next push. */
function trimmed(listing: Listing) {
  const { flags } = known
  const last = answers.get(!!listing.ofAgents)
  if (last?.text === listing.text && last.flags === flags && !flags?.trimsListings)
    return last.answer
  const answer = ask(listing).then(verdict => verdict.text)
  answers.set(!!listing.ofAgents, { text: listing.text, flags, answer })
  return answer
}

async function forAnyone(listing: Listing, trims: boolean) {
  // Even one that stays whole tells which skills have two names.
  const isNews = !listing.ofAgents && listing.text !== lastOfSkills
  if (isNews) lastOfSkills = listing.text
  if (trims) return trimmed(listing)
  if (isNews) void ask(listing).catch(() => {})
}

export function governListings(on: On) {
  on('session.append', LISTING, async ($, e, next) => {
    await hidingIsKnown($)
    const [block, ...rest] = e.message.content
    if (typeof block?.text !== 'string') return next(e)
    const [agent, ofAgents] = [subagentOf(e), e.message.name !== 'skill_listing']
    const text = await (agent
      ? forSubagent($, block.text, ofAgents, agent)
      : forMain($, block.text, ofAgents))
    if (text === undefined) return next(e)
    return next({ ...e, message: { ...e.message, content: [{ type: 'text', text }, ...rest] } })
  }).catch(($, e, next) => next(e))
}
