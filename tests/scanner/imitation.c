/* A SANE backend that imitates habits of real ones, for the real libsane to load. It scans one pixel a millimetre.
 *
 *   held     is listed and cannot be opened, like pixma while ipp-usb holds the device.
 *   feeder   caps its corners at a page size that starts as US Letter, like fujitsu and canon_dr.
 *   flatbed  warms up in sane_start and parks its head in sane_close, like genesys.
 *   remote   is listed only if the frontend allows a search of the network, like epson2's.
 *
 * Each holds an A4 sheet whose last line is black. The file that IMITATION_LOG names gets a line for each event, and its
 * lock stands for the claim on a USB interface. IMITATION_PARKING_MS is how long the head travels.
 */
#include <fcntl.h>
#include <sane/sane.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

enum { COUNT, PAGE_WIDTH, PAGE_HEIGHT, BR_X, BR_Y, ALD, OPTIONS };
enum { A4_LINES = 297, WARM_UP_US = 300000 };

static const SANE_Device held = {"held", "Imitation", "Held", "scanner"},
                         feeder = {"feeder", "Imitation", "Feeder", "scanner"},
                         flatbed = {"flatbed", "Imitation", "Flatbed", "scanner"},
                         remote = {"remote", "Imitation", "Remote", "scanner"};
static const char *names[OPTIONS] = {"", "page-width", "page-height", "br-x", "br-y", "ald"};
static SANE_Word values[OPTIONS] = {OPTIONS, SANE_FIX(215.9), SANE_FIX(279.4), SANE_FIX(215.9), SANE_FIX(279.4), 0};
static SANE_Range ranges[OPTIONS] = {[PAGE_WIDTH] = {0, SANE_FIX(221), 0}, [PAGE_HEIGHT] = {0, SANE_FIX(3000), 0}};
static SANE_Option_Descriptor descriptors[OPTIONS];
static int log_file, is_flatbed, head_is_out, lines_read;

SANE_Status sane_imitation_init(SANE_Int *version, SANE_Auth_Callback authorize) {
    *version = SANE_VERSION_CODE(SANE_CURRENT_MAJOR, 0, 0);
    log_file = open(getenv("IMITATION_LOG"), O_WRONLY | O_CREAT | O_APPEND, 0600);
    return SANE_STATUS_GOOD;
}

void sane_imitation_exit(void) { close(log_file); }

SANE_Status sane_imitation_get_devices(const SANE_Device ***list, SANE_Bool local_only) {
    static const SANE_Device *devices[5] = {&held, &feeder, &flatbed};
    devices[3] = local_only ? NULL : &remote;
    *list = devices;
    return SANE_STATUS_GOOD;
}

SANE_Status sane_imitation_open(const char *name, SANE_Handle *handle) {
    if (!strcmp(name, "held") || flock(log_file, LOCK_EX | LOCK_NB)) return SANE_STATUS_DEVICE_BUSY;
    is_flatbed = !strcmp(name, "flatbed");
    *handle = values;
    return SANE_STATUS_GOOD;
}

void sane_imitation_close(SANE_Handle handle) {
    if (head_is_out) {
        usleep(1000 * atoi(getenv("IMITATION_PARKING_MS")));
        dprintf(log_file, "parked\n");
    }
    head_is_out = 0;
    flock(log_file, LOCK_UN);
}

const SANE_Option_Descriptor *sane_imitation_get_option_descriptor(SANE_Handle handle, SANE_Int option) {
    if (option >= OPTIONS) return NULL;
    ranges[BR_X].max = values[PAGE_WIDTH];
    ranges[BR_Y].max = values[PAGE_HEIGHT];
    int is_length = option != COUNT && option != ALD;
    descriptors[option] = (SANE_Option_Descriptor){
        names[option], "", "", is_length ? SANE_TYPE_FIXED : option == ALD ? SANE_TYPE_BOOL : SANE_TYPE_INT,
        is_length ? SANE_UNIT_MM : SANE_UNIT_NONE, sizeof(SANE_Word), SANE_CAP_SOFT_SELECT | SANE_CAP_SOFT_DETECT,
        is_length ? SANE_CONSTRAINT_RANGE : SANE_CONSTRAINT_NONE, {.range = &ranges[option]}};
    return &descriptors[option];
}

SANE_Status sane_imitation_control_option(SANE_Handle handle, SANE_Int option, SANE_Action action, void *value,
                                          SANE_Int *info) {
    SANE_Word *word = value;
    if (action == SANE_ACTION_GET_VALUE) *word = values[option];
    else values[option] = option != ALD && *word > ranges[option].max ? ranges[option].max : *word;
    if (info) *info = SANE_INFO_RELOAD_OPTIONS;
    return SANE_STATUS_GOOD;
}

static int width(void) { return SANE_UNFIX(values[BR_X]); }

static int height(void) {
    int window = SANE_UNFIX(values[BR_Y]);
    return values[ALD] && window > A4_LINES ? A4_LINES : window;
}

SANE_Status sane_imitation_get_parameters(SANE_Handle handle, SANE_Parameters *parameters) {
    *parameters = (SANE_Parameters){SANE_FRAME_GRAY, SANE_TRUE, width(), width(), values[ALD] ? -1 : height(), 8};
    return SANE_STATUS_GOOD;
}

SANE_Status sane_imitation_start(SANE_Handle handle) {
    dprintf(log_file, "started\n");
    lines_read = 0;
    head_is_out = is_flatbed;
    if (is_flatbed) usleep(WARM_UP_US);
    return SANE_STATUS_GOOD;
}

SANE_Status sane_imitation_read(SANE_Handle handle, SANE_Byte *line, SANE_Int room, SANE_Int *length) {
    *length = 0;
    if (lines_read == height()) {
        dprintf(log_file, "scanned\n");
        return SANE_STATUS_EOF;
    }
    if (room < width()) return SANE_STATUS_INVAL;
    memset(line, ++lines_read == A4_LINES ? 0 : 255, *length = width());
    return SANE_STATUS_GOOD;
}

void sane_imitation_cancel(SANE_Handle handle) {}
