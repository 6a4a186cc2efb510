export { connectLines, type LineConnection, type LineOptions } from "./lines.ts";
export { connectRpc, type RequestOptions, type RpcConnection, RpcError, type RpcId, type RpcOptions } from "./rpc.ts";
