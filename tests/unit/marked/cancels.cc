// SPDX-License-Identifier: GPL-2.0-only
// A thread is cancelled inside a region, whose end is in a noexcept destructor.
#include <cpmu.h>
#include <pthread.h>

static void *work(void *profile)
{
	{
		cpmu::region region(static_cast<cpmu_profile *>(profile), "work");

		pthread_cancel(pthread_self());
	}
	pthread_testcancel();
	return nullptr;
}

int main()
{
	cpmu_profile *profile = cpmu_profile_open("page-faults:u", nullptr);
	pthread_t thread;
	void *result;

	pthread_create(&thread, nullptr, work, profile);
	pthread_join(thread, &result);
	return result != PTHREAD_CANCELED ||
	       cpmu_profile_read(profile, nullptr)->regions[0]->calls != 1;
}
