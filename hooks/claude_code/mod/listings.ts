// Trims the listings of skills and agent types as they are stored, so no history ever changes.
// Hiding a type at `agent.offer` would cost a dispatch for every type at every request.
import type { EngineInterface, On } from 'claude-code'
import { known } from './known'
import type { Flags, Listing } from './protocol'
import { ask, firstUpdate } from './relay'
import { listed, subagentOf } from './runs'
import { spawnOf } from './spawns'
import { askOfTypes, relist } from './types'
import { hidingIsKnown } from './waiting'

// The host sifts rows by a list of names itself, but would send us each to try a pattern.
const LISTING = {
  door: 'attachment',
  message: { name: ['skill_listing', 'agent_listing_delta'] },
} as const

const answers = new Map<
  boolean,
  { text: string; flags?: Flags; answer: Promise<string | undefined> }
>()
let lastOfSkills = ''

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
    await (known.previous ? firstUpdate : hidingIsKnown($)) // a resumed session has values of its own
    const [block, ...rest] = e.message.content
    if (typeof block?.text !== 'string') return next(e)
    const [agent, ofAgents] = [subagentOf(e), e.message.name !== 'skill_listing']
    const text = await (agent
      ? forSubagent($, block.text, ofAgents, agent)
      : forMain($, block.text, ofAgents))
    if (text === undefined) return next(e)
    const content = text ? [{ type: 'text', text }, ...rest] : rest
    return next({ ...e, message: { ...e.message, content } })
  }).catch(($, e, next) => next(e))
}
