// Puts a subagent's binding on each of its steps: on its system prompt, and on its request.
/** @import { Catalogue } from './catalogue.js' */
/** @import { Conversations } from './conversations.js' */
/** @import { Step } from './protocol' */
import { effortOf, idOf, levelOf } from './catalogue.js'
import { Child, note } from './children.js'
import { BROKEN, isChild } from './conversations.js'
import { TOOLS } from './launch.js'

export const CARRY_ON = 'Carry on with your task.'
/** So that ours is the last word. */
export const OUTERMOST = { prepend: true }

/** Asks where we hold no binding, or a limit may apply. Returns any refusal.
 * @param {Child} child @param {AbortSignal} signal */
async function bind(child, signal) {
  const { agent, conversation, binding, spawn } = child
  if (binding && !binding.finish && !conversation.flags?.checksSteps) return
  /** @type {Step} */
  const step = {
    kind: 'step',
    agent: agent.id,
    model: idOf(agent.options),
    effort: levelOf(agent.options.reasoningEffort),
    first: !!spawn,
    turn: spawn?.ticket,
    spawn,
    type: TOOLS[0],
    repeats: child.repeats,
  }
  child.spawn = undefined
  const verdict = await conversation.admitted(step, signal).catch(() => undefined)
  return verdict ? verdict.deny : spawn && !spawn.resume ? BROKEN : undefined
}

/** @param {Child} child @param {Catalogue} catalogue @returns {Dsh.Route | undefined} */
function routeOf({ agent: { options }, binding, wasRouted }, catalogue) {
  if (!binding) return
  const { provider, model } = catalogue.routes.get(binding.model) ?? options
  const isAsked = idOf({ provider, model }) === idOf(options)
  const own = isAsked ? options.reasoningEffort : undefined
  const isBound = binding.effort && idOf({ provider, model }) === binding.model
  const reasoningEffort = isBound ? effortOf(binding.effective) : own
  if (isAsked && reasoningEffort === own && !wasRouted && !binding.pinned) return
  return { provider, model, ...(reasoningEffort && { reasoningEffort }) }
}

/** @param {Dsh.Context} ctx @param {Conversations} conversations */
export function governSteps(ctx, conversations) {
  const { children, catalogue } = conversations

  /** It was running before the plugin was loaded. @param {Dsh.Agent} agent */
  async function adopt(agent) {
    const conversation = await conversations.of(agent.session.header, agent.options)
    return Object.assign(new Child(agent, conversation, conversations), { wasRouted: true })
  }

  ctx.on(
    'system-prompt/assemble',
    async (_, { agent, signal }, next) => {
      if (!agent || !isChild(agent.session.header)) return next()
      let child = children.get(agent.id)
      if (signal && agent.status === 'running') {
        child ??= await adopt(agent)
        if (!child.isRefused) child.ending = await bind(child, signal)
        child.bound = child.binding
        child.route = routeOf(child, catalogue)
        child.wasRouted ||= !!child.route
      }
      const assembly = await next()
      if (!child?.route) return assembly
      const { provider, model } = child.route
      return { ...assembly, variables: { ...assembly.variables, provider, model } }
    },
    OUTERMOST,
  )

  ctx.on(
    'agent/pre-step',
    async ({ agent, messages, step }, next) => {
      const child = children.get(agent.id)
      if (child?.isRefused) return { kind: 'reject' }
      const decision = await next()
      if (!child?.bound || child.ending || decision.kind !== 'enter') return decision
      const hasInput = decision.messages.length > 0
      if (!hasInput && (step === 1 || messages.length)) return decision // the host sends nothing
      const { finish, needsInput } = child.bound
      const effort = (child.route ?? agent.options).reasoningEffort
      const needsNudge = needsInput && !hasInput && effort !== child.effort
      const text = finish && !child.isTold ? finish.note : needsNudge && CARRY_ON
      child.effort = effort
      child.isTold = !!finish
      return text ? { ...decision, messages: [...decision.messages, note(text)] } : decision
    },
    OUTERMOST,
  )

  ctx.on(
    'agent/request',
    async ({ agent }, next) => {
      const proposed = await next()
      const route = children.get(agent.id)?.route
      const { reasoningEffort, ...rest } = proposed
      return route ? { ...rest, ...route } : proposed
    },
    OUTERMOST,
  )
}
