// The mod's copy of what it was last told. Later requests read this, with no round trip.
import type { Binding, Flags, Told, View } from './protocol'

export const NAME = 'subagent-models'
export const BROKEN =
  'subagent-models cannot reach its policy, so this did not start. ' +
  'Ask the user to run `subagent-models doctor` in a shell.'

export const known = {
  session: '',
  previous: undefined as string | undefined,
  draws: false,
  columns: undefined as number | undefined,
  /** In a teammate's own pane, the main loop is the subagent with this id. */
  teammate: undefined as string | undefined,
  /** Until the start has shown that it is not. */
  mayBePane: true,
  flags: undefined as Flags | undefined,
  configRows: {} as Record<string, boolean | string>,
  view: undefined as View | undefined,
  /** Settles once the reply that the main conversation is getting has ended. */
  mainReply: undefined as Promise<void> | undefined,
  /** The main conversation is in a turn. */
  isBusy: false,
  bindings: new Map<string, Binding>(),
  told: {} as Told,
}
