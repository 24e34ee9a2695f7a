#include "io/result/truncation.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* "Global Heap", in the HDF5 File Format Specification. A heap and each of its objects start with
 * eight bytes and a size. Only a heap of a single object is larger than MAX_HEAP_BYTES. */
static const char signature[8] = "GCOL\1";
enum { WORD = 8, HEADER = 2 * WORD, MAX_HEAP_BYTES = 1 << 16, PAGE = 4096 };

/* What is not there, or cannot be read, is zeros. */
static void read_at(int file, off_t at, unsigned char *bytes, size_t size)
{
    memset(bytes, 0, size);
    if (pread(file, bytes, size, at) < 0)
        memset(bytes, 0, size);
}

static uint64_t size_in(const unsigned char header[HEADER])
{
    uint64_t size = 0;
    for (int i = HEADER - 1; i >= WORD; i--)
        size = size << 8 | header[i];
    return size;
}

/* Object 0 is the free space, and its size counts its header. */
static bool heap_is_whole(int file, off_t start)
{
    unsigned char header[HEADER];
    read_at(file, start, header, HEADER);
    uint64_t size = size_in(header), at = HEADER;
    while (size <= MAX_HEAP_BYTES && at + HEADER <= size) {
        read_at(file, start + (off_t)at, header, HEADER);
        uint64_t length = size_in(header);
        bool is_free = header[0] == 0 && header[1] == 0;
        if (length > size || (is_free && length == 0))
            return false;
        at += is_free ? length : HEADER + (length + WORD - 1) / WORD * WORD;
    }
    return true;
}

/* Where the zeros at the end of the file start, to within a page. */
static off_t end_of_content(int file)
{
    static const unsigned char zeros[PAGE];
    unsigned char page[sizeof zeros];
    off_t end = lseek(file, 0, SEEK_END), step = sizeof page;
    for (; end >= step; end -= step) {
        read_at(file, end - step, page, sizeof page);
        if (memcmp(page, zeros, sizeof page) != 0)
            break;
    }
    return end;
}

bool truncated_inside_heap(const char *path)
{
    int file = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (file < 0)
        return false;
    struct stat status;
    unsigned char tail[MAX_HEAP_BYTES + PAGE];
    off_t end = fstat(file, &status) == 0 && S_ISREG(status.st_mode) ? end_of_content(file) : 0;
    off_t start = end > (off_t)sizeof tail ? end - (off_t)sizeof tail : 0;
    if (end > 0)
        read_at(file, start, tail, sizeof tail);
    bool cut = false;
    for (off_t i = 0; !cut && start + i + WORD <= end; i++)
        cut = memcmp(tail + i, signature, sizeof signature) == 0 && !heap_is_whole(file, start + i);
    close(file);
    return cut;
}

/* Chunks are written whole, in order, and before the index that leads to them. */
static herr_t find_end(hid_t dataset, hsize_t *end)
{
    haddr_t address = H5Dget_offset(dataset);
    hsize_t size = H5Dget_storage_size(dataset), chunks = 0;
    hid_t space = H5Dget_space(dataset), creation = H5Dget_create_plist(dataset);
    herr_t result = 0;
    if (H5Pget_layout(creation) == H5D_CHUNKED)
        result = H5Dget_num_chunks(dataset, space, &chunks);
    if (result >= 0 && chunks > 0)
        result = H5Dget_chunk_info(dataset, space, chunks - 1, NULL, NULL, &address, &size);
    H5Pclose(creation);
    H5Sclose(space);
    if (address != HADDR_UNDEF && address + size > *end)
        *end = address + size;
    return result;
}

static herr_t visit(hid_t group, const char *name, const H5L_info_t *link, void *end)
{
    if (link->type != H5L_TYPE_HARD)
        return 0;
    hid_t object = H5Oopen(group, name, H5P_DEFAULT);
    herr_t result = object < 0                           ? -1
                    : H5Iget_type(object) == H5I_DATASET ? find_end(object, end)
                                                         : 0;
    H5Oclose(object);
    return result;
}

/* The size is taken last, since the file may still be growing. */
bool truncated_before_values(hid_t file, const char *path)
{
    hsize_t end = 0;
    struct stat status;
    return H5Lvisit(file, H5_INDEX_NAME, H5_ITER_NATIVE, visit, &end) < 0 ||
           (stat(path, &status) == 0 && end > (hsize_t)status.st_size);
}
