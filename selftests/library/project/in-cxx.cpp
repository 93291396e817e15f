// SPDX-License-Identifier: GPL-2.0
// Three calls of one region, left in three ways, under names that do not last.
#include <cstdlib>
#include <stdexcept>

#include <pmcgate.hpp>

static int order()
{
	return std::system("modelctl traffic 0.0.1 1500 500");
}

static int leave_by_return()
{
	pmcgate::region guard("work");

	return guard.error() || order();
}

int main()
{
	int failed = leave_by_return();
	struct pmcgate *gate = nullptr;

	try {
		pmcgate::region guard(std::string("wo") + "rk");

		failed |= order();
		throw std::runtime_error("leave");
	} catch (const std::runtime_error &) {
		failed |= order();
	}
	{
		char name[] = "work";
		pmcgate::region guard(name);

		name[0] = 'f';
	}
	failed |= order() || pmcgate_open(&gate, O_RDONLY);
	pmcgate_close(gate);
	return failed;
}
