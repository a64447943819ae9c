// Whether the main conversation has to wait for Python. A wrong yes only costs a moment.
import type { EngineInterface } from 'claude-code'
import { known } from './known'
import { CONFIG_FILE, LAST_GOOD_FILE, PROJECT_FILES } from './launch'
import { firstUpdate } from './relay'

/** A key that can shorten its listings, however it is spelt, unless its value is empty or false. */
const HIDES =
  /^[^#\n]*(disabled[-_ ]*agents|hide[-_ ]*off[-_ ]*skills)(?!["']?\s*=\s*(\[\s*\]|false))/im

async function mentionsHiding($: EngineInterface, path: string) {
  return (await $.fs.exists(path)) && HIDES.test(await $.fs.read(path))
}

async function filesMayHide($: EngineInterface) {
  const [config, state, home, root] = await Promise.all([
    $.env.get('XDG_CONFIG_HOME'),
    $.env.get('XDG_STATE_HOME'),
    $.env.get('HOME'),
    $.session.root(),
  ])
  if (!home) return true
  const folders = root.split('/').map((_, at, parts) => parts.slice(0, at + 1).join('/'))
  const paths = [
    `${config?.startsWith('/') ? config : `${home}/.config`}/${CONFIG_FILE}`,
    `${state?.startsWith('/') ? state : `${home}/.local/state`}/${LAST_GOOD_FILE}`,
    ...folders.flatMap(folder => PROJECT_FILES.map(name => `${folder}/${name}`)),
  ]
  return (await Promise.all(paths.map(path => mentionsHiding($, path)))).includes(true)
}

let mayHide: Promise<boolean> | undefined

/** Settles once `known.flags` tells all that is hidden. */
export async function hidingIsKnown($: EngineInterface) {
  if (known.flags) return
  mayHide ??= filesMayHide($).catch(() => true)
  if ((await mayHide) || known.mayBePane) await firstUpdate
}

/** The host sets this in every pane. Only the relay can tell one from its lead. */
export async function mayBePane($: EngineInterface) {
  return !!(await $.env.get('CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS'))
}
