import { testFinishing } from './finishing.js';

testFinishing('1.3.0', 'github');
