// Written beside the plugin by plugin.py.
export const RELAY: string[]
/** A regular expression for the names of the variables that the relay inherits. */
export const VARIABLES: string
/** The tools that start an ordinary subagent, a fork and a workflow. */
export const TOOLS: [string, string, string]
export const LEVEL_SPELLINGS: Array<[own: string, ours: string]>
