/* An id names a device or gives an error, and a device's printed id names that device. */
#include "fuzz.h"
#include "gpu/id.h"
#include "gpu/report.h"

static DeviceSet make_devices(void)
{
    static const char *const uuids[] = {"GPU-a1b2c3d4-0000-4000-8000-00000000000a",
                                        "GPU-a1b2c3d4-0001-4000-8000-00000000000b",
                                        "MIG-11111111-0000-5000-8000-000000000001"};
    DeviceSet devices = {0};
    for (size_t i = 0; i < COUNT_OF(uuids); i++) {
        Device *device = device_set_add(&devices, VENDOR_NVIDIA, i < 2 ? DEVICE_WHOLE : DEVICE_MIG);
        device->uuid = xstrdup(uuids[i]);
        device->smi_index = device->default_index = device->pci_index = (int64_t)i;
    }
    return devices;
}

void fuzz_one(const Buf *input)
{
    AUTO(DeviceSet) devices = make_devices();
    Error error = {""};
    const Device *device = id_resolve(&devices, buf_text(input), &error);
    fuzz_require(device || *error.message);
    AUTO_FREE char *printed = device ? id_print(&devices, device, ID_STYLE_SHORT_UUID) : NULL;
    fuzz_require(!device || id_resolve(&devices, printed, NULL) == device);
    free(id_attribute_name(buf_text(input)));

    AUTO(StrList) flags = {0};
    strlist_split(&flags, buf_text(input), " ");
    report_check_flags(&flags, NULL, &error);
}
