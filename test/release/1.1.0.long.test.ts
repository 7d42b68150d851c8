import { testFinishing } from './finishing.js';

testFinishing('1.1.0', 'files');
