export { layerSyncReads } from "./SyncReads.ts"
