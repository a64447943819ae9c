// Reports what each of a subagent's requests cost, and carries on elsewhere when one fails for good.
/** @import { Child } from './children.js' */
/** @import { Conversations } from './conversations.js' */
import { idOf, levelOf } from './catalogue.js'
import { note } from './children.js'
import { countRepeats, farewell, reply, unlessCut, withNotice } from './finishing.js'
import { CARRY_ON, OUTERMOST } from './steps.js'

/** @param {Child} child @param {Dsh.Request} request @param {Dsh.Stream} stream @returns {Dsh.Stream} */
async function* metered(child, request, stream) {
  const { agent, conversation, bound } = child
  /** @type {Dsh.Usage | undefined} */ let usage
  let isAnswered = false
  try {
    for await (const chunk of stream) {
      if (chunk.type === 'usage') usage = chunk.usage
      if (chunk.type === 'finish') isAnswered = !chunk.reason.failure
      yield chunk
    }
  } finally {
    const isStep = isAnswered && !request.purpose
    if (isStep) child.tried = []
    if (isAnswered || usage?.inputTokens)
      conversation.tell({
        kind: 'served',
        agent: agent.id,
        triedModel: isStep && bound ? bound.model : idOf(request),
        triedEffort: bound?.effort,
        model: idOf(request),
        effort: levelOf(request.reasoningEffort),
        input: usage?.inputTokens,
        output: usage?.outputTokens,
        cacheRead: usage?.cacheReadTokens,
        cacheWrite: usage?.cacheWriteTokens,
        side: !isStep,
      })
  }
}

/** @param {Dsh.Context} ctx @param {Conversations} conversations */
export function governRequests(ctx, { children }) {
  ctx.on(
    'llm/stream',
    (request, next) => {
      const child = children.get(request.sessionId)
      if (!child) return next()
      if (request.purpose) {
        // A compaction skips `agent/request`.
        if (request.purpose === 'compaction' && child.route) Object.assign(request, child.route)
        return metered(child, request, next())
      }
      if (child.isMoving) {
        child.isMoving = false
        return reply('')
      }
      if (child.ending) return reply(farewell(child, child.ending))
      const stream = countRepeats(child, unlessCut(child, metered(child, request, next())))
      const finish = child.bound?.finish
      return finish ? withNotice(child, finish.notice, stream) : stream
    },
    OUTERMOST,
  )

  ctx.on(
    'agent/request-error',
    async ({ agent, failure, signal }, next) => {
      const action = await next() // the host's own retries, and its compaction
      const child = children.get(agent.id)
      if (action || !child?.bound || signal.aborted) return action
      const tried = [...child.tried, child.bound.model]
      const error = `${failure.code}: ${failure.message}`.slice(0, 500)
      const verdict = await child.conversation
        .ask({ kind: 'failed', agent: agent.id, error, tried, compacted: true })
        .catch(() => undefined)
      child.tried = verdict?.binding ? tried : []
      if (!verdict?.binding) return
      // A retry would keep a system prompt that names the old model. New input brings a new step.
      child.isMoving = true
      agent.inject(note(CARRY_ON))
      return { kind: 'retry' }
    },
    OUTERMOST,
  )
}
