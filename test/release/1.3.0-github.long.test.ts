import { testFinishing, UPGRADED } from './finishing.js';

testFinishing('1.3.0', 'github', [UPGRADED]);
