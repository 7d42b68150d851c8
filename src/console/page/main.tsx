import { render } from 'preact';
import 'uplot/dist/uPlot.min.css';
import { App } from './app.js';
import { listenToKeys } from './keys.js';
import './styles/base.css';
import './styles/controls.css';
import './styles/text.css';
import './styles/inbox.css';
import './styles/review.css';
import './styles/board.css';
import './styles/issue.css';
import './styles/team.css';

listenToKeys();
render(<App />, document.body.appendChild(document.createElement('div')));
