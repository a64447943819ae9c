export type * from '../../claude_code/mod/protocol'
