// Reads the host's meters as requests end. The relay works out what each request cost.
import type {
  AgentInfo,
  EngineInterface,
  On,
  SessionCost,
  TurnStepChunk,
  TurnUsage,
} from 'claude-code'
import { known } from './known'
import type { Served } from './protocol'
import { tell } from './relay'
import { type Response, runs, subagentOf } from './runs'

type Meter = { cost: SessionCost; usage?: TurnUsage[] }
export type Charged = { kind: 'charged'; ended: Served[]; before?: Meter; after?: Meter }
type Ended = { served: Served; isOurs?: boolean; complete?: (agent?: AgentInfo) => void }

const MAIN = ''
/** How long others wait for a reply that seemed about to end. */
const TURN_MS = 25
const ZERO: Meter = { cost: { usd: 0 } }

/** Each listed agent's meter when it was last passed on, and its cost when it was last read. */
const told = new Map<string, Meter>()
const seen = new Map<string, number>()
let listedUsd = 0
/** The session's meter less those of listed agents. It is followed only while `unlisted` has any. */
let rest: Meter | undefined
const unlisted = new Set<unknown>()
/** Side requests under way that will be charged to the session alone. */
const open = new Set<Ended>()
const ended: Ended[] = []
let turn: Promise<unknown> = Promise.resolve()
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
  const isNews = ofRest.some(each => !each.side || each.input) || after?.cost.usd !== rest?.cost.usd
  if (ofRest.length && isNews) tell({ kind: 'charged', ended: ofRest, before: rest, after })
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

function sideRequest(id: string, isOurs?: boolean): Ended {
  const model = runs.get(id)?.servedModel ?? known.bindings.get(id)?.model ?? ''
  return { served: { ...served(id, model), side: true }, isOurs }
}

/** For what the host may have charged without a step. */
export function claim($: EngineInterface, id: string) {
  return charge($, sideRequest(id))
}

/** What the total has grown by between steps is the main conversation's, unless a claim is open. */
function settle($: EngineInterface) {
  return Promise.all((open.size ? [...open] : [sideRequest(MAIN)]).map(one => charge($, one)))
}

/** Gives `id` what the session is charged during this work. */
export async function claiming<T>($: EngineInterface, id: string, work: () => Promise<T>) {
  const one = sideRequest(id, true)
  await follow($, one)
  await settle($)
  open.add(one)
  try {
    return await work()
  } finally {
    await charge($, one)
    open.delete(one)
    unfollow(one)
  }
}

/**
 * The host charges for a reply as we pull its stop, which follows a block and two chunks of its own.
 * While some have no meter, those pulls take turns, each between two readings.
 */
export async function* metered(
  $: EngineInterface,
  reply: Response,
  onStop: (usage?: TurnUsage) => Promise<void> | undefined,
): AsyncGenerator<TurnStepChunk> {
  const pull = async () => {
    const piece = await reply.next()
    if (!piece.done && piece.value.kind === 'stop') await onStop(piece.value.usage ?? undefined)
    return piece
  }
  const inTurn = () =>
    new Promise<Awaited<ReturnType<typeof pull>>>(resolve => {
      turn = turn
        .then(async () => {
          await settle($)
          const piece = pull()
          resolve(piece)
          await Promise.race([piece, $.clock.sleep(TURN_MS).then(() => reading)])
        })
        .catch(() => {})
    })
  for (let sinceBlock = -Infinity; ;) {
    const piece = await (sinceBlock === 2 && unlisted.size ? inTurn() : pull())
    if (piece.done) return
    sinceBlock = piece.value.kind === 'engine' ? sinceBlock + 1 : 0
    yield piece.value
  }
}

export function chargeMain($: EngineInterface, model: string, usage?: TurnUsage) {
  return unlisted.size ? charge($, { served: served(MAIN, model, usage) }) : undefined
}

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

function sideWork<T>($: EngineInterface, id: string | undefined, work: () => Promise<T>) {
  return unlisted.size && (!id || unlisted.has(id)) ? claiming($, id ?? MAIN, work) : work()
}

export function watchSideRequests(on: On) {
  on('tool.call', { tool: ['WebSearch', 'WebFetch'] }, ($, e, next) =>
    sideWork($, subagentOf(e), () => next(e)),
  )
  on('session.compact', { trigger: /./ }, ($, e, next) => sideWork($, subagentOf(e), () => next(e)))
}
