import { toInspectorSchema, type FromInspector, type ToInspector } from '../../extension/protocol/inspector-view';
import { connectToHost } from '../common/host';

export const host = connectToHost<ToInspector, FromInspector>(toInspectorSchema);
