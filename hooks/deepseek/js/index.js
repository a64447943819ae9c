// The plugin forwards events, applies verdicts and serves a page's control. The daemon decides.
import { Catalogue } from './catalogue.js'
import { serveCommands } from './commands.js'
import { Conversations } from './conversations.js'
import { governFinishing } from './finishing.js'
import { servePages } from './pages.js'
import { Relay } from './relay.js'
import { governRequests } from './requests.js'
import { governSkills } from './skills.js'
import { governSpawns } from './spawns.js'
import { governSteps } from './steps.js'

export const name = 'subagent-models'
export const inject = ['agents', 'llm']

/** @param {Dsh.Context} ctx */
export function apply(ctx) {
  const relay = new Relay(ctx)
  ctx.effect(() => () => relay.close())
  const conversations = new Conversations(ctx, relay, new Catalogue(ctx))
  governSpawns(ctx, conversations)
  governSteps(ctx, conversations)
  governRequests(ctx, conversations)
  governFinishing(ctx, conversations)
  governSkills(ctx, conversations)
  serveCommands(ctx, conversations)
  servePages(ctx, conversations)
}
