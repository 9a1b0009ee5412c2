import { mount } from '../common/mount';
import { Inspector } from './inspector';
import './inspector.css';

mount(<Inspector />);
