import { AS_IT_IS, testFinishing, UPGRADED } from './finishing.js';

testFinishing('1.1.0', 'files', [AS_IT_IS, UPGRADED]);
