// NVML for one hot card at the address "hot", with a memory error between any two looks.

#include <chrono>
#include <cstring>

// NOLINTBEGIN(readability-identifier-naming): the names are NVML's
extern "C" {

int nvmlInit_v2() {
    return 0;
}

int nvmlDeviceGetHandleByPciBusId_v2(const char* address, void** device) {
    static int card = 0;
    *device = &card;
    return std::strcmp(address, "hot");
}

int nvmlDeviceGetClockInfo(void* /*device*/, int /*clock*/, unsigned* megahertz) {
    *megahertz = 900;
    return 0;
}

int nvmlDeviceGetTemperature(void* /*device*/, int /*sensor*/, unsigned* /*celsius*/) {
    constexpr int not_supported = 3;
    return not_supported;
}

int nvmlDeviceGetCurrentClocksThrottleReasons(void* /*device*/, unsigned long long* reasons) {
    *reasons = 0x25;  // idle, at its power cap, and hot
    return 0;
}

int nvmlDeviceGetTotalEnergyConsumption(void* /*device*/, unsigned long long* millijoules) {
    constexpr int watts = 500;
    *millijoules = watts * (std::chrono::steady_clock::now().time_since_epoch() /
                            std::chrono::milliseconds(1));
    return 0;
}

int nvmlDeviceGetTotalEccErrors(void* /*device*/, int uncorrected, int /*counter*/,
                                unsigned long long* errors) {
    static unsigned long long corrected = 7;
    *errors = uncorrected != 0 ? 3 : ++corrected;
    return 0;
}
}
// NOLINTEND(readability-identifier-naming)
