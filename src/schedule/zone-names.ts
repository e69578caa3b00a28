/** Three-letter names that IANA defines. Intl knows more from Java, with surprises: to it, BST is Bangladesh. */
export const IANA_INITIALS = new Set('CET EET EST GMT HST MET MST PRC ROC ROK UCT UTC WET'.split(' '));

/** IANA names that keep one offset all year, and the zone with summer time that people usually mean by them. */
export const WITHOUT_SUMMER_TIME = new Map([
  ['EST', { offset: 'UTC-5', usual: 'America/New_York', fixed: 'America/Panama' }],
  ['MST', { offset: 'UTC-7', usual: 'America/Denver', fixed: 'America/Phoenix' }],
  ['GMT', { offset: 'UTC', usual: 'Europe/London', fixed: 'UTC' }],
]);

const ABBREVIATIONS_BY_ZONE = {
  'Africa/Johannesburg': 'SAST',
  'Africa/Lagos': 'WAT',
  'Africa/Maputo': 'CAT',
  'Africa/Nairobi': 'EAT',
  'America/Anchorage': 'AKST AKDT',
  'America/Argentina/Buenos_Aires': 'ART',
  'America/Bogota': 'COT',
  'America/Chicago': 'CDT CT CST',
  'America/Denver': 'MDT MT',
  'America/Guayaquil': 'ECT',
  'America/Halifax': 'ADT AST',
  'America/Havana': 'CST',
  'America/Lima': 'PET',
  'America/Los_Angeles': 'PST PDT PT',
  'America/Manaus': 'AMT',
  'America/New_York': 'EDT ET',
  'America/Puerto_Rico': 'AST',
  'America/Santiago': 'CLT CLST',
  'America/Sao_Paulo': 'BRT BRST',
  'America/St_Johns': 'NST NDT',
  'Asia/Bangkok': 'ICT',
  'Asia/Dubai': 'GST',
  'Asia/Hong_Kong': 'HKT',
  'Asia/Jakarta': 'WIB',
  'Asia/Jayapura': 'WIT',
  'Asia/Jerusalem': 'IDT IST',
  'Asia/Karachi': 'PKT',
  'Asia/Kathmandu': 'NPT',
  'Asia/Kolkata': 'IST',
  'Asia/Kuala_Lumpur': 'MYT',
  'Asia/Makassar': 'WITA',
  'Asia/Manila': 'PHT',
  'Asia/Riyadh': 'AST',
  'Asia/Seoul': 'KST',
  'Asia/Shanghai': 'CST',
  'Asia/Singapore': 'SGT SST',
  'Asia/Tehran': 'IRST',
  'Asia/Tokyo': 'JST',
  'Asia/Yerevan': 'AMT',
  'Australia/Adelaide': 'ACST ACDT',
  'Australia/Perth': 'AWST',
  'Australia/Sydney': 'AEST AEDT AET',
  'Europe/Athens': 'EEST',
  'Europe/Berlin': 'CEST CEDT MEST MEZ MESZ',
  'Europe/Dublin': 'IST',
  'Europe/Istanbul': 'TRT',
  'Europe/Lisbon': 'WEST',
  'Europe/London': 'BST',
  'Europe/Moscow': 'MSK',
  'Europe/Paris': 'ECT',
  'Pacific/Auckland': 'NZST NZDT NZT',
  'Pacific/Pago_Pago': 'SST',
};

/** The zones that an abbreviation, in upper case, can stand for. */
export function zonesAbbreviated(abbreviation: string): string[] {
  return Object.entries(ABBREVIATIONS_BY_ZONE)
    .filter(([, abbreviations]) => abbreviations.split(' ').includes(abbreviation))
    .map(([zone]) => zone);
}

/** Names in common use that Intl accepts, but lists only under an older or longer one. */
export const UNLISTED_ZONES = [
  'UTC',
  'America/Argentina/Buenos_Aires',
  'America/Nuuk',
  'Asia/Ho_Chi_Minh',
  'Asia/Kathmandu',
  'Asia/Kolkata',
  'Asia/Yangon',
  'Europe/Kyiv',
  'US/Central',
  'US/Eastern',
  'US/Mountain',
  'US/Pacific',
];
