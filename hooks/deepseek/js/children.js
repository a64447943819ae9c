// What the plugin keeps about one run of one subagent, from its creation to its end.
/** @import { Conversation, Conversations } from './conversations.js' */
/** @import { Binding, Spawn } from './protocol' */
import { randomUUID } from 'node:crypto'

export class Child {
  /** @type {Binding | undefined} */ binding
  /** Until its first step. @type {Spawn | undefined} */ spawn
  /** Where this step goes. Without one, that is left to the host. @type {Dsh.Route | undefined} */
  route
  /** The binding that this step was assembled for. @type {Binding | undefined} */ bound
  /** The host would propose a route of ours again. */ wasRouted = false
  /** The effort of its last request. @type {string | undefined} */ effort
  /** The models on which its next request has failed. @type {string[]} */ tried = []
  /** Its step is given up, so that the next can be assembled for another model. */ isMoving = false
  /** A workflow's agent that may not start. */ isRefused = false
  /** No request is sent: this is its reply. @type {string | undefined} */ ending
  /** The last text that it wrote, or all of it since it was told to finish. */ words = ''
  isTold = false
  hasReported = false
  /** Stops waiting for the reply in flight. @type {(() => void) | undefined} */ cut
  /** Closes a request that was cut off. Before the run ends, that would end it as stopped.
   * @type {AbortController | undefined} */ abandoned
  /** Its last tool calls, and how many times running it has made them. */ calls = ''
  repeats = 0

  /** @param {Dsh.Agent} agent @param {Conversation} conversation @param {Conversations} all */
  constructor(agent, conversation, all) {
    this.agent = agent
    this.conversation = conversation
    conversation.children.set(agent.id, this)
    all.children.set(agent.id, this)
  }

  /** @param {Binding} binding */
  bind(binding) {
    this.binding = binding
    if (binding.finish?.cuts) this.cut?.()
  }
}

/** @param {string} text @returns {Dsh.Message} */
export const note = text => ({
  id: randomUUID(),
  role: 'user',
  content: [{ type: 'text', text }],
  source: { kind: 'subagent-models', form: 'notice', summary: text.slice(0, 100) },
})
