import { exitWith } from '../support/unavailable';
import { runEditorSuite } from './run';

runEditorSuite().catch(exitWith);
