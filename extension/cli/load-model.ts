import type { Engine } from '../client/engine-client';
import { faultNotices } from '../protocol/all-reduce';
import { fittingNotice, type ModelInfo, type Params } from '../protocol/engine-api';
import { note, showEngineProgress } from './progress';

export async function loadModel(engine: Engine, target: Params<'load'>): Promise<ModelInfo> {
  const model = await engine.call('load', target, { onProgress: showEngineProgress });
  const notice = fittingNotice(model);
  if (notice) note(notice);
  faultNotices(model.allReduce).forEach((fault) => note(fault));
  return model;
}
