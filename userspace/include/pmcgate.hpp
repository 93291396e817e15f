/* SPDX-License-Identifier: MIT */
/* Regions for C++11 and later. */
#ifndef PMCGATE_HPP
#define PMCGATE_HPP

#include <string>
#include <utility>

#include <pmcgate.h>

/* The C interface's opaque type has this name, so it stands in for a namespace. */
struct pmcgate {
	pmcgate() = delete;
	pmcgate(const pmcgate &) = delete;

	class region;
};

/* One call of a region, until the end of the scope: pmcgate::region guard("triad"); */
class pmcgate::region {
public:
	/* Without a variable's name, the call would end before the work begins. */
#if __cplusplus > 201703L
#define PMCGATE_NEEDS_NAME [[nodiscard]]
#else
#define PMCGATE_NEEDS_NAME
#endif
	/* A string literal is not copied. */
	template <size_t size>
	PMCGATE_NEEDS_NAME explicit region(const char (&name)[size]) noexcept
		: name_(name), err_(pmcgate_region_begin(name_))
	{
	}

	/* Any other text is, since it may change before the scope ends. */
	template <size_t size>
	PMCGATE_NEEDS_NAME explicit region(char (&name)[size]) : region(std::string(name))
	{
	}

	PMCGATE_NEEDS_NAME explicit region(std::string name)
		: copy_(std::move(name)), name_(copy_.c_str()), err_(pmcgate_region_begin(name_))
	{
	}
#undef PMCGATE_NEEDS_NAME

	region(const region &) = delete;
	region &operator=(const region &) = delete;

	~region()
	{
		pmcgate_region_end(name_);
	}

	/* What pmcgate_region_begin() returned. */
	int error() const noexcept
	{
		return err_;
	}

private:
	std::string copy_;
	const char *name_;
	int err_;
};

#endif /* PMCGATE_HPP */
