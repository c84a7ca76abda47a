// SPDX-License-Identifier: GPL-2.0-only
// A thread that has used a profile ends after dlclose().
#include <cpmu.h>
#include <dlfcn.h>
#include <pthread.h>

#define FIND(name) reinterpret_cast<decltype(&name)>(dlsym(library, #name))

static void *work(void *library)
{
	cpmu_profile *profile = FIND(cpmu_profile_open)("page-faults:u", nullptr);

	if (!profile || FIND(cpmu_region_begin)(profile, "work"))
		return nullptr;
	dlclose(library);
	return profile;
}

int main()
{
	pthread_t thread;
	void *result;

	pthread_create(&thread, nullptr, work, dlopen("libcpmu.so.1", RTLD_NOW));
	pthread_join(thread, &result);
	return !result;
}
