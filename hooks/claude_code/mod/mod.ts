// The mod forwards events, applies verdicts and draws views. The daemon decides.
import type { Register } from 'claude-code'
import { watchSideRequests } from './charges'
import { serveCommands } from './commands'
import { governCompaction } from './compaction'
import { draw } from './draw'
import { governFinishing } from './finishing'
import { governListings } from './listings'
import { governManaged } from './managed'
import { hideNudges } from './nudges'
import { watchFailures } from './requests'
import { followSession } from './session'
import { governSkills } from './skills'
import { governSpawns } from './spawns'
import { governSteps } from './steps'
import { announceTypes } from './types'

export const register: Register = on => {
  followSession(on)
  governFinishing(on)
  watchSideRequests(on)
  governSpawns(on)
  governSteps(on)
  watchFailures(on)
  hideNudges(on)
  governCompaction(on)
  governSkills(on)
  governListings(on)
  announceTypes(on)
  governManaged(on)
  serveCommands(on)
  draw(on)
}
