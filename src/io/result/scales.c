#include "io/result/scales.h"

#include <hdf5_hl.h>
#include <string.h>

#include "io/result/h5.h"

static herr_t name_place(struct scales *scales, const char *path, uint32_t place, const char **kept)
{
    *kept = arena_copy_text(&scales->arena, path, strlen(path));
    return *kept && names_set(&scales->places, &scales->arena, *kept, place) ? 0 : -1;
}

herr_t scales_add(struct scales *scales, hid_t dataset, const char *path, hsize_t length)
{
    struct scale *scale = ARENA_NEW(&scales->arena, struct scale, 1);
    if (!scale || !list_append(&scales->list, &scales->arena, scale) ||
        name_place(scales, path, (uint32_t)scales->list.count - 1, &scale->path) < 0 ||
        H5Rcreate(&scale->reference, dataset, ".", H5R_OBJECT, H5I_INVALID_HID) < 0)
        return -1;
    scale->length = length;
    return H5DSset_scale(dataset, strrchr(path, '/') + 1);
}

struct scale *scales_find(const struct scales *scales, const char *path)
{
    uint32_t place = names_find(&scales->places, path);
    return place == NO_INDEX ? NULL : scales->list.items[place];
}

herr_t scales_link(struct scales *scales, hid_t file, const char *path, const char *new_path)
{
    uint32_t place = names_find(&scales->places, path);
    const char *kept = NULL;
    return place == NO_INDEX || name_place(scales, new_path, place, &kept) < 0
               ? -1
               : H5Lcreate_hard(file, path, file, new_path, H5P_DEFAULT, H5P_DEFAULT);
}

/* Closes the type. */
static herr_t write_list(hid_t object, const char *name, hid_t type, hsize_t count,
                         const void *values)
{
    hid_t space = H5Screate_simple(1, &count, NULL);
    hid_t attribute = H5Acreate2(object, name, type, space, H5P_DEFAULT, H5P_DEFAULT);
    herr_t result = H5Awrite(attribute, type, values);
    H5Aclose(attribute);
    H5Sclose(space);
    H5Tclose(type);
    return result;
}

herr_t scales_attach(struct scales *scales, hid_t dataset, struct scale *const *axes, int rank)
{
    hvl_t lists[H5_MAX_AXES];
    hobj_ref_t reference = 0;
    if (H5Rcreate(&reference, dataset, ".", H5R_OBJECT, H5I_INVALID_HID) < 0)
        return -1;
    for (int axis = 0; axis < rank; axis++) {
        struct scale *scale = axes[axis];
        lists[axis] = (hvl_t){1, &scale->reference};
        if (!ARRAY_RESIZE(&scales->arena, scale->users, scale->users.count + 1))
            return -1;
        struct scale_user *user = &scale->users.items[scale->users.count - 1];
        memset(user, 0, sizeof *user); /* its padding goes into the file */
        user->dataset = reference;
        user->dimension = axis;
    }
    return write_list(dataset, DIMENSION_LIST, H5Tvlen_create(H5T_STD_REF_OBJ), (hsize_t)rank,
                      lists);
}

static herr_t list_users(hid_t file, const struct scale *scale)
{
    hid_t type = H5Tcreate(H5T_COMPOUND, sizeof(struct scale_user));
    H5Tinsert(type, "dataset", offsetof(struct scale_user, dataset), H5T_STD_REF_OBJ);
    H5Tinsert(type, "dimension", offsetof(struct scale_user, dimension), H5T_NATIVE_INT);
    hid_t dataset = H5Dopen2(file, scale->path, H5P_DEFAULT);
    herr_t result =
        write_list(dataset, REFERENCE_LIST, type, scale->users.count, scale->users.items);
    H5Dclose(dataset);
    return result;
}

herr_t scales_finish(struct scales *scales, hid_t file)
{
    herr_t result = 0;
    for (size_t i = 0; file >= 0 && result >= 0 && i < scales->list.count; i++)
        if (((const struct scale *)scales->list.items[i])->users.count)
            result = list_users(file, scales->list.items[i]);
    arena_free(&scales->arena);
    *scales = (struct scales){0};
    return result;
}
