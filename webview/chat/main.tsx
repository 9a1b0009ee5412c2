import { mount } from '../common/mount';
import { Chat } from './chat';
import './chat.css';

mount(<Chat />);
