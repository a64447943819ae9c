// Reads the host's meters as requests end. The relay works out what each request cost.
import type { AgentInfo, EngineInterface, On, SessionCost, TurnUsage } from 'claude-code'
import { known } from './known'
import type { Served } from './protocol'
import { tell } from './relay'
import { subagentOf } from './runs'

type Meter = { cost: SessionCost; usage?: TurnUsage[] }
export type Charged = { kind: 'charged'; ended: Served[]; before?: Meter; after?: Meter }
type Ended = { served: Served; isOurs?: boolean; complete?: (agent?: AgentInfo) => void }

const ZERO: Meter = { cost: { usd: 0 } }

/** Each listed agent's meter when it was last passed on, and its cost when it was last read. */
const told = new Map<string, Meter>()
const seen = new Map<string, number>()
let listedUsd = 0
/** The session's meter less those of listed agents. It is followed only while `unlisted` has any. */
let rest: Meter | undefined
const unlisted = new Set<unknown>()
let ended: Ended[] = []
let reading: Promise<void> | undefined

function passOn(agents: AgentInfo[], total: SessionCost | undefined) {
  const meters = new Map(agents.filter(agent => agent.cost).map(agent => [agent.id, agent]))
  for (const [id, { cost }] of meters) {
    listedUsd += cost!.usd - (seen.get(id) ?? 0)
    seen.set(id, cost!.usd)
  }
  const ofRest: Served[] = []
  for (const { served, isOurs, complete } of ended.splice(0)) {
    const agent = isOurs ? undefined : meters.get(served.agent)
    complete?.(agent)
    if (!agent) {
      ofRest.push(served)
      continue
    }
    const after = { cost: agent.cost!, usage: agent.usage }
    const before = told.get(agent.id) ?? ZERO
    if (!served.side || after.cost.usd !== before.cost.usd)
      tell({ kind: 'charged', ended: [served], before, after })
    told.set(agent.id, after)
  }
  const after = total && { cost: { ...total, usd: total.usd - listedUsd } }
  if (ofRest.length) tell({ kind: 'charged', ended: ofRest, before: rest, after })
  if (ofRest.length || !rest || !after) rest = after
}

/** Reads again if a request ends meanwhile, as the meters might hold it or not. */
async function readMeters($: EngineInterface) {
  for (;;) {
    const [count, follows] = [ended.length, unlisted.size > 0]
    const [agents, usage] = await Promise.all([
      $.agent.list().catch(() => []),
      follows ? $.session.usage().catch(() => undefined) : undefined,
    ])
    if (count !== ended.length || follows !== unlisted.size > 0) continue
    reading = undefined
    return passOn(agents, usage?.cost)
  }
}

export function charge($: EngineInterface, one: Ended) {
  ended.push(one)
  return (reading ??= readMeters($))
}

export function served(agent: string, triedModel: string, usage?: TurnUsage): Served {
  return {
    kind: 'served',
    agent,
    triedModel,
    model: usage?.model ?? triedModel,
    input: usage?.input_tokens,
    output: usage?.output_tokens,
    cacheRead: usage?.cache_read_input_tokens,
    cacheWrite: usage?.cache_creation_input_tokens,
  }
}

/** For what the host may have charged without a step. The main conversation's id is empty. */
export function claim($: EngineInterface, id = '') {
  const model = known.bindings.get(id)?.model ?? ''
  return charge($, { served: { ...served(id, model), side: true } })
}

export const followsRest = () => unlisted.size > 0

/** Until `unfollow`: someone spends who has no meter. */
export async function follow($: EngineInterface, who: unknown) {
  if (!unlisted.size) rest = undefined
  unlisted.add(who)
  if (!rest) await (reading ??= readMeters($))
}

export const unfollow = (who: unknown) => unlisted.delete(who)

/** At a load, and when another session's meters are swapped in. */
export async function startMeters($: EngineInterface) {
  for (const { id, cost, usage } of await $.agent.list()) if (cost) told.set(id, { cost, usage })
  rest = undefined
  if (unlisted.size) await (reading ??= readMeters($))
}

export function watchSideRequests(on: On) {
  on('tool.call', { tool: /^Web(Search|Fetch)$/ }, async ($, e, next) => {
    const result = await next(e)
    if (followsRest()) await claim($, subagentOf(e))
    return result
  })
  on('session.compact', { trigger: /./ }, async ($, e, next) => {
    const result = await next(e)
    if (followsRest()) await claim($, subagentOf(e))
    return result
  })
}
