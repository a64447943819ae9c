// Trims the listings of skills and agent types as they are stored, so no history ever changes.
import type { On } from 'claude-code'
import { known } from './known'
import { ask, firstUpdate } from './relay'
import { listed, subagentOf } from './runs'
import { spawnOf } from './spawns'

const LISTING = {
  door: 'attachment',
  message: { name: /^(skill_listing|agent_listing_delta)$/ },
} as const

let lastOfSkills = ''

export function governListings(on: On) {
  on('session.append', LISTING, async ($, e, next) => {
    await firstUpdate
    const [block, ...rest] = e.message.content
    const [agent, ofAgents] = [subagentOf(e), e.message.name !== 'skill_listing']
    const trims = (agent && known.flags?.trimsListings) || (!ofAgents && known.flags?.hiddenSkills)
    if (typeof block?.text !== 'string') return next(e)
    if (!trims && (ofAgents || block.text === lastOfSkills)) return next(e)
    if (!ofAgents) lastOfSkills = block.text // it tells which skills have two names
    const isUnannounced = trims && agent && !known.bindings.has(agent) && !(await spawnOf(agent))
    const type = isUnannounced ? (await listed($, agent))?.type : undefined
    const { text } = await ask({ kind: 'listing', text: block.text, ofAgents, agent, type })
    if (!trims || text === undefined) return next(e)
    return next({ ...e, message: { ...e.message, content: [{ type: 'text', text }, ...rest] } })
  }).catch(($, e, next) => next(e))
}
