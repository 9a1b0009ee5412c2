import { starterModel } from './starter-model';
import { exitWith } from './unavailable';

starterModel().catch(exitWith);
