import { AS_IT_IS, testFinishing } from './finishing.js';

testFinishing('1.3.0', 'files', [AS_IT_IS]);
