// The host compacts on the model and effort that a subagent started with, whatever its steps use.
import type {
  ApiMessage,
  EngineInterface,
  On,
  SessionCompactInput,
  SessionMessage,
} from 'claude-code'
import { charge, claiming, served } from './charges'
import { known } from './known'
import type { Binding } from './protocol'
import { type Level, subagentOf } from './runs'

const SUMMARIZE = `The transcript above is of an agent partway through a task. It will go on from your summary alone.
Write that summary: the task and every instruction, word for word; what was done and found, with exact names,
paths, code and errors; what was under way; and what is left to do. Begin with <summary> and end with </summary>.`

// The host does not say why a completion stopped, so the closing tag shows that it is whole.
const WHOLE = /<\/summary>\W*$/
const MAX_TOKENS = 32_000
const SHORTENED_RESULT = 1000
const MAX_INSTRUCTIONS = 100_000

/** By subagent: the texts of its skills and of the user's hooks, which a summary must not lose. */
export const instructions = new Map<string | undefined, Set<string>>()

function written({ role, content }: ApiMessage, longestResult?: number) {
  const parts = content.map(block => {
    if (block.type === 'tool_use') return `${block.name} ${JSON.stringify(block.input)}`
    if (block.type !== 'tool_result') return block.text
    const inside = Array.isArray(block.content)
      ? block.content.map(each => each.text ?? '')
      : [block.content]
    return inside.join('\n').slice(0, longestResult)
  })
  return [`[${role}]`, ...parts].filter(Boolean).join('\n')
}

function asSent({ role, text, toolUses, toolResults = [] }: SessionMessage): ApiMessage {
  const calls = toolUses.map(use => ({ type: 'tool_use', name: use.tool, input: use.input }))
  const results = toolResults.map(result => ({ type: 'tool_result', content: result.text }))
  return { role, content: [...results, { type: 'text', text }, ...calls] }
}

/** The event's own rows lack what the host wrote, such as a skill's text. A workflow's agent has no others. */
async function history($: EngineInterface, e: SessionCompactInput) {
  const sent = await $.session.messages({ agentId: e.agentId, as: 'api' }).catch(() => undefined)
  return Array.isArray(sent) ? sent : e.messages.map(asSent)
}

/** The conversation that is to replace the history, or nothing unless the model finished it. */
async function summarize(
  $: EngineInterface,
  e: SessionCompactInput,
  binding: Binding,
  longestResult?: number,
) {
  const { id, model, effort } = binding
  const transcript = (await history($, e)).map(message => written(message, longestResult))
  const prompt = [...transcript, SUMMARIZE, e.instructions ?? ''].join('\n\n')
  // The host charges a mod's call to the session alone.
  const reply = await claiming($, id, async () => {
    const reply = await $.model
      .complete({ model, prompt, effort: effort as Level | undefined, maxTokens: MAX_TOKENS })
      .catch(() => undefined)
    const usage = reply?.isAnswered ? { ...reply.usage, model: reply.model ?? model } : undefined
    await charge($, { served: { ...served(id, model, usage), side: true }, isOurs: true })
    return reply
  })
  if (!reply?.isAnswered) return
  if (!WHOLE.test(reply.text) || reply.usage.output_tokens >= MAX_TOKENS) return
  const text = `This conversation ran out of room. Carry on from this summary of it:\n\n${reply.text}`
  const kept = [...(instructions.get(id) ?? [])].map(each => each.slice(0, MAX_INSTRUCTIONS / 5))
  const still = kept.length
    ? ['These instructions still hold:', kept.join('\n\n').slice(-MAX_INSTRUCTIONS)]
    : []
  return {
    messages: [{ role: 'user' as const, text: [text, ...still].join('\n\n'), toolUses: [] }],
  }
}

export function governCompaction(on: On) {
  on(
    'session.append',
    { door: ['tool-message', 'hook-context', 'note'], agentId: /./ },
    async ($, e, next) => {
      const stored = await next(e)
      const text = (stored.message ?? e.message).content.map(block => block.text ?? '').join('\n')
      const isInstruction = e.door !== 'note' || text.includes('<skill-format>')
      if (text && isInstruction)
        instructions.set(e.agentId, (instructions.get(e.agentId) ?? new Set()).add(text))
      return stored
    },
  )

  on('session.compact', async ($, e, next) => {
    const binding = known.bindings.get(subagentOf(e) ?? '')
    if (!binding) return next(e)
    if (binding.finish && e.trigger === 'precompute') return { skip: 'It is finishing.' }
    const { model, hostModel, effective, hostEffort } = binding
    if (model === hostModel && (effective ?? hostEffort) === hostEffort) return next(e)

    // Only the host can run the user's own hook, which may have to save what is about to go.
    const { hooks } = await $.settings.read()
    if ((hooks as { PreCompact?: unknown[] } | undefined)?.PreCompact?.length) return next(e)

    const ours = await summarize($, e, binding)
    if (ours) return ours
    if (e.trigger === 'precompute')
      return { skip: 'The summary failed. There is room to try again.' }
    try {
      return await next(e)
    } catch (error) {
      // The host's model may be the one that failed, and ours too small for the whole history.
      const shortened = model !== hostModel && (await summarize($, e, binding, SHORTENED_RESULT))
      if (shortened) return shortened
      throw error
    }
  })
}
