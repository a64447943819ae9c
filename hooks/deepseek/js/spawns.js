// A run's two ends: whether a subagent may start or resume, and how it ended.
/** @import { Conversations } from './conversations.js' */
/** @import { Spawn } from './protocol' */
import { AsyncLocalStorage } from 'node:async_hooks'
import { randomUUID } from 'node:crypto'
import { idOf, levelOf } from './catalogue.js'
import { Child, note } from './children.js'
import { BROKEN, isChild } from './conversations.js'
import { TOOLS } from './launch.js'

const [SUBAGENT, , WORKFLOW] = TOOLS
/** @type {Record<string, string>} */
const ENDINGS = { completed: 'answer', aborted: 'aborted' }

/** @param {Dsh.Context} ctx @param {Dsh.Agent} agent @param {Dsh.Call | undefined} call
 * @param {boolean} isResume @returns {Spawn} */
function spawnOf(ctx, agent, call, isResume) {
  const { parentSession, agentPreset } = agent.session.header
  const parent = ctx.agents.get(parentSession)
  const parents = parent?.session.requestHeader()?.config ?? parent?.options ?? agent.options
  const isNested = parent && isChild(parent.session.header)
  const effort = agent.options.reasoningEffort
  const description = call?.arguments?.description ?? call?.arguments?.meta?.name
  return {
    kind: 'spawn',
    ticket: randomUUID(),
    type: isResume ? '' : [call?.name ?? SUBAGENT, agentPreset].filter(Boolean).join('/'),
    parentModel: idOf(parents),
    definition: {},
    model: idOf(agent.options) === idOf(parents) ? undefined : idOf(agent.options),
    // A subagent's effort may be of our making, and the daemon knows what it was before.
    effort: isNested && effort === parents.reasoningEffort ? undefined : levelOf(effort),
    parent: isNested ? parent.id : undefined,
    workflow: call?.name === WORKFLOW,
    workflowRun: call?.name === WORKFLOW ? call.callId : undefined,
    description: typeof description === 'string' ? description.slice(0, 200) : undefined,
    resume: isResume ? agent.id : undefined,
  }
}

/** @param {Dsh.Context} ctx @param {Conversations} conversations */
export function governSpawns(ctx, conversations) {
  /** @type {AsyncLocalStorage<{ call: Dsh.Call, refusal?: string }>} */
  const calls = new AsyncLocalStorage()

  ctx.on('tools/execute', async (call, next) => {
    /** @type {{ call: Dsh.Call, refusal?: string }} */
    const making = { call }
    const result = await calls.run(making, next).catch(error => {
      if (!making.refusal) throw error
    })
    // Of a refused resume the host would say only that it is unavailable.
    if (making.refusal && call.name !== WORKFLOW) throw new Error(making.refusal)
    return result
  })

  ctx.on('agent/created', async ({ agent, source, signal }) => {
    const { header } = agent.session
    if (!isChild(header)) return
    const store = calls.getStore()
    const making = store?.call.agent?.id === header.parentSession ? store : undefined
    const conversation = await conversations.of(header, agent.options)
    const spawn = spawnOf(ctx, agent, making?.call, source === 'resume')
    // Refusing a resume for a fault of ours would strand work.
    const { deny } = await conversation
      .admitted(spawn, signal)
      .catch(() => ({ deny: spawn.resume ? undefined : BROKEN }))
    const started = deny ? {} : { agent: agent.id, model: idOf(agent.options) }
    conversation.tell({ kind: 'started', ticket: spawn.ticket, ...started })
    if (deny && !spawn.workflow) {
      if (making) making.refusal = deny
      throw new Error(deny)
    }
    const child = new Child(agent, conversation, conversations)
    Object.assign(child, { spawn, isRefused: !!deny, wasRouted: !!spawn.resume })
    if (!spawn.workflow || !making) return
    // A throw would end the whole script, and lose what its other agents have found.
    if (deny && making.refusal !== deny)
      making.call.agent?.inject(note(`A workflow's agent did not start, and gave null. ${deny}`))
    making.refusal = deny ?? making.refusal
  })

  /** @param {Child | undefined} child @param {string} stopReason */
  function end(child, stopReason) {
    if (!child || conversations.children.get(child.agent.id) !== child) return
    const { agent, conversation, binding } = child
    conversations.children.delete(agent.id)
    conversation.children.delete(agent.id)
    child.abandoned?.abort({ kind: 'disposed' })
    conversation.tell({ kind: 'done', agent: agent.id, how: ENDINGS[stopReason] ?? 'error' })
    if (!binding?.finish || stopReason === 'completed') return
    // Nobody hears the words of one that failed or owes a structure, nor why it had to finish.
    const lead = `The subagent ${agent.id} gave no result. Its last words, not the user's:`
    const text = [lead, child.words || '(none)', binding.finish.notice].join('\n\n')
    const parent = ctx.agents.get(agent.session.header.parentSession)
    if ((child.isTold || child.ending) && stopReason !== 'aborted') parent?.inject(note(text))
  }

  ctx.on('subagent/end', ({ id, stopReason }) => end(conversations.children.get(id), stopReason))

  // One whose start was rolled back has no end.
  ctx.on('agent/disposed', ({ agent }) => {
    const child = conversations.children.get(agent.id)
    if (child)
      setTimeout(
        () =>
          Promise.resolve()
            .then(() => end(child, 'aborted'))
            .catch(() => {}),
        1000,
      ).unref()
  })
}
