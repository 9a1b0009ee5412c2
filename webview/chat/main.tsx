import './chat.css';
import { mount } from '../common/mount';
import { Chat } from './chat';

mount(<Chat />);
